//===- QuantizedForms.h - Which ops compute in integers ---------*- C++ -*-===//

#ifndef XLAKIT_SUPPORT_QUANTIZEDFORMS_H
#define XLAKIT_SUPPORT_QUANTIZEDFORMS_H

#include "Dialect/Graph/GraphOps.h"

namespace mlir::xlakit {

/// Returns true if `op` does no arithmetic on the elements that it passes on.
bool onlyMovesData(Operation *op);

/// Returns true if `op` is on quantized values, and has no lowering to
/// integers.
bool needsFloats(Operation *op);

} // namespace mlir::xlakit

#endif // XLAKIT_SUPPORT_QUANTIZEDFORMS_H
