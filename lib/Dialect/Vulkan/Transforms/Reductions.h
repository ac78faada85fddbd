//===- Reductions.h - The form of a kernel's reduction ----------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_REDUCTIONS_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_REDUCTIONS_H

#include "Dialect/Exec/Utils/LoopNests.h"

namespace mlir::xlakit::vulkan {

/// Returns the number of steps for one element, if that is static.
std::optional<int64_t> getDepth(linalg::GenericOp op);

/// Returns true if threads can each take some steps of `op`, and add up.
bool canSplit(linalg::GenericOp op);

/// Returns the reduced loops that can be cut into parts for several workgroups:
/// those that index a dimension alone wherever they index one.
SmallVector<unsigned> getDivisibleLoops(linalg::GenericOp op);

/// The body of a reduction that sums the products of its two inputs.
struct Product {
  /// What widens each input's element; null if nothing does.
  std::array<Operation *, 2> widenings;
  Operation *multiply, *add;

  static std::optional<Product> match(linalg::GenericOp op);

  /// Returns an element of input `side` as a factor.
  Value widen(OpBuilder &b, unsigned side, Value element) const;
  Value accumulate(OpBuilder &b, Value sum, Value lhs, Value rhs) const;
};

/// Builds a copy of `op` on other operands.
Value applyTo(OpBuilder &b, Operation *op, ValueRange operands);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_REDUCTIONS_H
