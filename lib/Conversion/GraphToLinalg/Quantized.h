//===- Quantized.h - The ends of a quantized layer --------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOLINALG_QUANTIZED_H
#define XLAKIT_CONVERSION_GRAPHTOLINALG_QUANTIZED_H

#include "Conversion/GraphToLinalg/Lowering.h"
#include "Dialect/Graph/Utils/QuantizedKernels.h"

namespace mlir::xlakit {

/// Returns the lowered input or filter of a product. A quantized one becomes
/// signed integers in which 0 is a real zero, so that padding and sums are
/// plain.
Value getFactor(Lowering &l, Value operand);

/// Returns the type in which the layer `op` sums its products.
Type getSumType(Operation *op);

/// Gives a term of a sum from two elements. Null widens and multiplies them.
using Multiply = function_ref<Value(Value, Value)>;

/// Sums `lhs * rhs` into a new tensor of `sizes`, which the first loops index.
Value contract(Lowering &l, Operation *op, ArrayRef<Dim> sizes,
               unsigned reductions, const Lowering::Access &lhs,
               const Lowering::Access &rhs, Multiply multiply = nullptr);

/// A layer's operands in any form that has their channels last.
struct Factors {
  Value input, filter;
  /// An element of `input` that stands for zero, unless 0 does.
  Value padding = nullptr;
  Multiply multiply = nullptr;
};
Value sumConv(Lowering &l, graph::Conv2DOp op, const Factors &factors);
Value sumDense(Lowering &l, graph::DenseOp op, const Factors &factors);

/// Returns the sums of a convolution or a matrix product, before any bias.
Value sumProducts(Lowering &l, Operation *layer);

/// Returns what `set` makes of each of `scales`, as read by the result's
/// channels. A single scale serves them all.
Lowering::Access
mapScales(Lowering &l, Type element, ArrayRef<double> scales,
          function_ref<void(graph::HostTensorBuilder &, int64_t, double)> set);

/// Adds `bias`, if there is one, and gives the sums the type of the result.
Value finishLayer(Lowering &l, Operation *op, Value sums, Value bias);

/// `needsFloats` must hold for the quantized ops that these leave out.
void addQuantizedLowerings(LoweringSet &set);
void addQuantizedReductionLowerings(LoweringSet &set);

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOLINALG_QUANTIZED_H
