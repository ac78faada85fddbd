//===- Layouts.h - The sizes and strides of a kernel's tensors --*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_VULKANTOGPU_LAYOUTS_H
#define XLAKIT_CONVERSION_VULKANTOGPU_LAYOUTS_H

#include "Dialect/Exec/Utils/PositionBuilder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::xlakit::vulkan {

/// Each tensor is row-major. The inputs and the output have static shapes, but
/// what lies between them may have sizes that the kernel computes.
class Layouts {
public:
  using ScalarGetter = function_ref<Value(Value)>;

  explicit Layouts(PositionBuilder &builder) : b(builder) {}

  /// Builds all run-time sizes and strides of `body`, at the insertion point.
  /// `getScalar` may ask for the layouts that come before that scalar.
  void build(Block &body, ScalarGetter getScalar);
  bool hasRunTimeSizes() const { return isDynamic; }

  const Layout &get(Value tensor) const { return layouts.at(tensor); }
  ArrayRef<Dim> getSizes(Value tensor) const { return get(tensor).sizes; }
  Shape getLoopSizes(linalg::GenericOp op) const;
  /// Returns where `operand` is read at an iteration of its `linalg.generic`.
  Position locate(OpOperand &operand, ArrayRef<Position> loops);

  /// Returns true if, for `operand`, each of `loops` goes on where the next one
  /// ends, so that the last may count through them all.
  bool areOneLoop(OpOperand &operand, ArrayRef<unsigned> loops,
                  ArrayRef<Dim> sizes) const;

  /// A part of a tensor, before any dimensions of size 1 are dropped.
  struct Slice {
    /// From offset 0.
    Layout layout;
    Shape steps;
  };
  const Slice &getSlice(Operation *op) const { return slices.at(op); }

private:
  void addSlice(OffsetSizeAndStrideOpInterface op, Value whole,
                ScalarGetter getScalar);
  Shape findSizes(Operation *op, ScalarGetter getScalar);
  Dim toSize(OpFoldResult size, Dim most, ScalarGetter getScalar);

  PositionBuilder &b;
  DenseMap<Value, Layout> layouts;
  /// As indexed by the loops, for each operand that has a linear map.
  DenseMap<OpOperand *, Layout> views;
  DenseMap<Operation *, Slice> slices;
  bool isDynamic = false;
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_VULKANTOGPU_LAYOUTS_H
