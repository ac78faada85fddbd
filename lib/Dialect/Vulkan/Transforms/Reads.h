//===- Reads.h - How an op reads its tensors --------------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_READS_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_READS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::xlakit::vulkan {

struct Read {
  Value tensor;
  /// Its indices in terms of the loops; null unless they are affine.
  AffineMap map;
};

/// For an `extract` in the body of a `linalg.generic`.
Read getRead(tensor::ExtractOp extract);

/// Returns `map` with 0 for each of `loops` that runs once.
AffineMap dropUnitLoops(AffineMap map, ArrayRef<int64_t> loops);

/// Returns what the body of `op` reads: as operands, or by `tensor.extract`.
/// That excludes what a reduction starts from.
SmallVector<Read> getReads(linalg::GenericOp op);

/// Returns true if a nest of `loops` visits all of the tensor, in the order of
/// its elements.
bool isInOrder(const Read &read, ArrayRef<int64_t> loops);

/// Returns true if each of `loops` that is longer than 1 is an index of `read`,
/// and nothing else is.
bool isPermutation(const Read &read, ArrayRef<int64_t> loops);

/// Returns true if `loops` visit each element of the tensor at least once.
bool coversAll(const Read &read, ArrayRef<int64_t> loops);

/// Returns the loop that neighbors in the result differ in, if there are any.
std::optional<unsigned> getColumnLoop(linalg::GenericOp op);

/// Returns about how many instructions one iteration of `op` takes.
int64_t countScalarOps(Operation *op);

/// Returns true if `op` only transposes, and threads that have neighbors in its
/// input can store whole words of its result.
bool canScatter(Operation *op);
bool isReduction(Operation *op);
bool hasCheck(Operation *op);
/// Returns true if `op` gives the elements of its operand another shape.
bool isReshape(Operation *op);
Value skipReshapes(Value tensor);
/// Returns the elements of a constant that is not a splat, or null.
ElementsAttr getWeights(Value tensor);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_READS_H
