//===- Comparison.h - How far apart two tensors are -------------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_COMPARISON_H
#define XLAKIT_DRIVER_COMPARISON_H

#include "Driver/Verify.h"

namespace mlir::xlakit {

/// Holds if `tensor` could be a value of `type`.
bool conforms(const XlakitTensor &tensor, RankedTensorType type);

VerifyReport::Range findRange(const graph::Port &port,
                              const XlakitTensor &tensor);

/// `magnitude` is the least value that `tolerance` is a share of.
VerifyReport::Difference compare(const graph::Port &port,
                                 const XlakitTensor &actual,
                                 const XlakitTensor &expected, double tolerance,
                                 double magnitude = 0);

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_COMPARISON_H
