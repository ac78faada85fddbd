//===- Lowerings.h - Forms of ops that suit a GPU ---------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOVULKAN_LOWERINGS_H
#define XLAKIT_CONVERSION_GRAPHTOVULKAN_LOWERINGS_H

#include "Conversion/GraphToLinalg/Lowering.h"
#include "Dialect/Vulkan/IR/Device.h"

namespace mlir::xlakit::vulkan {

/// Returns true if `op` takes and gives quantized values of at most `Bytes`.
template <int64_t Bytes>
bool isOnSteps(Operation *op) {
  auto fits = [](Value tensor) {
    return graph::isQuantized(tensor) &&
           graph::getElementBytes(getElementTypeOrSelf(tensor)) <= Bytes;
  };
  return fits(op->getOperand(0)) && fits(op->getResult(0));
}

/// Scales quantized bytes in float32, where the reference takes 64 bits. Each
/// op stays within one step of it.
void addFloatScaling(LoweringSet &set, const Device &device);

/// As `sumProducts`, but a transposed convolution multiplies no zeros.
Value sumLayer(Lowering &l, Operation *layer, const Device &device);

/// As `sumProducts`, by dot products of the four bytes in a word.
bool canSumInWords(Operation *layer);
Value sumInWords(Lowering &l, Operation *layer);

/// Lowers without a loop the ops that the reference runs in order.
void addParallelLowerings(LoweringSet &set);

/// Turns each `cf.assert` of `part` into a `vulkan.check`.
void convertChecks(func::FuncOp part);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_GRAPHTOVULKAN_LOWERINGS_H
