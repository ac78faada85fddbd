//===- ShapeContext.h - What a shape function sees --------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_SHAPECONTEXT_H
#define XLAKIT_DIALECT_GRAPH_SHAPECONTEXT_H

#include "Dialect/Graph/Dim.h"
#include "mlir/IR/ValueRange.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::xlakit::graph {

/// Limits that keep every index computation within 64 bits.
constexpr int64_t kMaxRank = 32;
constexpr int64_t kMaxElements = int64_t{1} << 36;

/// Returns true if no size is negative, and the static ones keep to the limits.
bool isWithinLimits(ArrayRef<int64_t> shape);

/// How a window slides along one dimension of an image.
struct WindowAxis {
  Dim input, output, size, padBefore, padAfter;
  int64_t stride = 1, dilation = 1;
};
/// Height, then width.
using Window = std::array<WindowAxis, 2>;

/// `size` positions along a dimension, `stride` apart.
struct Span {
  Dim offset, size;
  int64_t stride = 1;
};

/// Gives a shape function its operands' sizes and values, and takes its
/// requirements. This class works on types and constants alone; a lowering
/// overrides the hooks to compute the rest at run time.
class ShapeContext {
public:
  virtual ~ShapeContext() = default;

  Shape getShape(Value tensor);

  /// Returns the elements of a small integer tensor, looking through shape
  /// arithmetic: some may be constant when others are not.
  Shape getValues(Value tensor);

  /// Returns the shape that `tensors` or `shapes` broadcast to.
  Shape broadcast(ValueRange tensors);
  Shape broadcast(ArrayRef<Shape> shapes);

  /// Requires `condition`. `found` are the values that the error shows. Returns
  /// false if the condition is known to fail.
  bool require(Dim condition, const Twine &rule, ArrayRef<Shape> found = {});

  /// Requires `a == b`, and returns the better known of the two.
  Dim requireEqual(Dim a, Dim b, const Twine &rule);

  /// Requires `axes` to increase strictly and stay below `rank`.
  bool requireAxes(ArrayRef<int64_t> axes, int64_t rank);

  /// Returns the first requirement that failed, or an empty string.
  StringRef getError() const { return error; }

protected:
  virtual Dim getDynamicSize(Value tensor, int64_t dim) { return {}; }
  virtual Dim getDynamicValue(Value tensor, int64_t position) { return {}; }
  virtual void requireAtRunTime(Dim condition, const Twine &rule) {}

private:
  std::string error;
};

/// Returns what is known of the elements of `tensor` at compile time, or
/// nothing if it is not a small integer tensor of static shape.
std::optional<Shape> getKnownValues(Value tensor);

} // namespace mlir::xlakit::graph

#endif // XLAKIT_DIALECT_GRAPH_SHAPECONTEXT_H
