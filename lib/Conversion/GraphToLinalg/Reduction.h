//===- Reduction.h - Lowers ops that combine along an axis ------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOLINALG_REDUCTION_H
#define XLAKIT_CONVERSION_GRAPHTOLINALG_REDUCTION_H

#include "Conversion/GraphToLinalg/Lowering.h"

namespace mlir::xlakit {

/// For a target that has float64: adds up long sums of floats in that.
void addLongSumLowerings(LoweringSet &set);

void addSortingLowerings(LoweringSet &set);

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOLINALG_REDUCTION_H
