//===- Lowerings.h - Forms of ops that suit a GPU ---------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOVULKAN_LOWERINGS_H
#define XLAKIT_CONVERSION_GRAPHTOVULKAN_LOWERINGS_H

#include "Conversion/GraphToLinalg/Lowering.h"

namespace mlir::xlakit::vulkan {

/// Scales quantized bytes in float32, where the reference takes 64 bits. Each
/// op stays within one step of it.
void addFloatScaling(LoweringSet &set);

/// Lowers without a loop the ops that the reference runs in order.
void addParallelLowerings(LoweringSet &set);

/// Turns each `cf.assert` of `part` into a `vulkan.check`.
void convertChecks(func::FuncOp part);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_GRAPHTOVULKAN_LOWERINGS_H
