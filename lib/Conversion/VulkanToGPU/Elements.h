//===- Elements.h - Computes single elements of tensors ---------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_VULKANTOGPU_ELEMENTS_H
#define XLAKIT_CONVERSION_VULKANTOGPU_ELEMENTS_H

#include "Conversion/VulkanToGPU/KernelBuilder.h"
#include "Conversion/VulkanToGPU/Layouts.h"
#include "Dialect/Vulkan/IR/Vulkan.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::xlakit::vulkan {

/// Builds the code for an element of any tensor in a kernel's body, by asking
/// for the elements of the operands, down to loads. A position is row-major.
class Elements {
public:
  /// `places` are those of the inputs, the output and the status.
  Elements(KernelBuilder &builder, KernelOp kernel, ArrayRef<Place> places);

  const Layouts &getLayouts() const { return layouts; }

  /// Gives zero for an element that has no defined value.
  Value get(Value tensor, const Position &at);
  /// Gives a reduction's element, which only its caller can compute.
  void set(Value tensor, const Position &at, Value element);

  /// Says that `memory` holds this workgroup's rows of the result of `op`.
  void share(ShareOp op, Value memory) { shared[op] = memory; }

  /// Returns the iteration of `op` that gives the element `at`, with 0 for the
  /// loops of a reduction.
  Positions findIteration(linalg::GenericOp op, const Position &at);
  /// Returns the element of `operand` at an iteration of its op.
  Value read(OpOperand &operand, ArrayRef<Position> loops);
  /// Runs the body of `op` for an iteration, on what `getArgument` gives.
  /// Unless `op` is a reduction, `at` is the element that this computes.
  Value evaluate(linalg::GenericOp op, ArrayRef<Position> loops,
                 function_ref<Value(OpOperand &)> getArgument,
                 const Position *at = nullptr);

  /// Records the first check that failed in the elements since the last call.
  void reportChecks();

private:
  struct Iteration;

  /// Gives null for an element that has no defined value.
  Value find(Value tensor, const Position &at);
  Value load(BlockArgument input, Position at);
  Value compute(ShareOp op, const Position &at);
  Value compute(WordsOp op, const Position &at);
  Value compute(linalg::GenericOp op, const Position &at);
  Positions getOffsets(OffsetSizeAndStrideOpInterface slice, Value whole);
  Value compute(tensor::ExtractSliceOp op, const Position &at);
  Value compute(tensor::InsertSliceOp op, const Position &at);

  Value getScalar(Value scalar, Iteration &iteration);
  std::optional<Position> getIndex(Value index, Iteration &iteration);
  Value extract(tensor::ExtractOp op, Iteration &iteration);

  KernelBuilder &b;
  ArrayRef<Place> places;
  Layouts layouts;
  DenseMap<Operation *, Value> shared;
  /// The number of the first check that failed, if any was made.
  Value failure;
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_VULKANTOGPU_ELEMENTS_H
