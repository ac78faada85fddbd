//===- Quantized.h - The ends of a quantized layer --------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOLINALG_QUANTIZED_H
#define XLAKIT_CONVERSION_GRAPHTOLINALG_QUANTIZED_H

#include "Conversion/GraphToLinalg/Lowering.h"

namespace mlir::xlakit {

inline quant::UniformQuantizedType getUniform(Value tensor) {
  return cast<quant::UniformQuantizedType>(getElementTypeOrSelf(tensor));
}

inline double getScale(Value tensor) { return getUniform(tensor).getScale(); }

/// Returns the lowered input or filter of a product. A quantized one becomes
/// signed integers in which 0 is a real zero, so that padding and sums are
/// plain.
Value getFactor(Lowering &l, Value operand);

/// Returns the type in which the layer `op` sums its products.
Type getSumType(Operation *op);

/// Returns the sums of a convolution or a matrix product, before any bias.
Value sumProducts(Lowering &l, Operation *layer);

/// Returns what one unit of a sum is worth in steps of the result, for each
/// output channel or for all.
SmallVector<double> getSumScales(Operation *op);

/// Adds `bias`, if there is one, and gives the sums the type of the result.
Value finishLayer(Lowering &l, Operation *op, Value sums, Value bias);

/// `needsFloats` must hold for the quantized ops that these leave out.
void addQuantizedLowerings(LoweringSet &set);
void addQuantizedReductionLowerings(LoweringSet &set);

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOLINALG_QUANTIZED_H
