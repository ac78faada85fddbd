//===- GraphBuilder.h - Builds ops from their operands ----------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_GRAPHBUILDER_H
#define XLAKIT_DIALECT_GRAPH_GRAPHBUILDER_H

#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/GraphOps.h"

namespace mlir::xlakit::graph {

/// Builds graph ops with the types that their shape functions give, and folds
/// them, so that ranks and constants are known as early as they can be.
///
/// An invalid op is reported at the builder's location. From then on `failed()`
/// holds and results are placeholders, so callers may check once at the end.
class GraphBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Builds an op whose result has elements of type `element`.
  template <typename OpTy, typename... Args>
  Value makeAs(Type element, Args &&...args) {
    return finish(OpTy::create(*this, RankedTensorType::get({}, element),
                               std::forward<Args>(args)...))
        .front();
  }

  /// Builds an op whose result has the element type of `input`.
  template <typename OpTy, typename... Args>
  Value make(Value input, Args &&...args) {
    return makeAs<OpTy>(getElementTypeOrSelf(input), input,
                        std::forward<Args>(args)...);
  }

  /// Gives the results of a new op their shape, verifies it, and folds it.
  SmallVector<Value> finish(Operation *op);

  Value constant(RankedTensorType type, ElementsAttr storage);
  /// A tensor filled with `value`, which for a quantized type is as stored.
  Value splat(Type element, double value, ArrayRef<int64_t> shape = {});
  /// A scalar of the element type of `like`.
  Value scalarLike(Value like, double value);
  /// A vector of i32, or of i64 where that is needed.
  Value ints(ArrayRef<int64_t> values);
  /// Paddings: two `amounts` for each dimension.
  Value pairs(ArrayRef<int64_t> amounts);

  Value shapeOf(Value tensor);
  /// One dimension of `tensor`, as a vector of length 1.
  Value sizeOf(Value tensor, int64_t dim);
  Value reshape(Value tensor, ArrayRef<int64_t> shape);
  /// `tensor[..., begin:end]` along `axis`.
  Value sliceAxis(Value tensor, int64_t axis, int64_t begin, int64_t end);
  Value concat(ValueRange tensors, int64_t axis = 0);
  /// Joins `tensors` along a new `axis`.
  Value stack(ValueRange tensors, int64_t axis = 0);
  Value cast(Value tensor, Type element);
  Value compare(Comparison predicate, Value lhs, Value rhs);
  Value select(Value condition, Value onTrue, Value onFalse);
  Value clamp(Value tensor, std::optional<float> min, std::optional<float> max);
  Value reduce(ReduceKind kind, Value tensor, ArrayRef<int64_t> axes,
               bool keepDims = false);

  using Values = SmallVector<Value>;
  /// Builds a `graph.if`, or for a constant condition only the branch that
  /// runs. A result is null where either branch gives null.
  Values branch(Value condition, function_ref<Values()> onTrue,
                function_ref<Values()> onFalse);

  /// What is known of a loop before it is built.
  struct LoopHints {
    /// The carries' source nodes.
    SmallVector<Location> locations;
    /// Types that the carries are known to need, and afterwards those they got.
    /// Keeping them saves a nested loop from starting over.
    SmallVector<Type> types;
  };
  /// Builds a `graph.while` whose carries have the narrowest types that hold on
  /// every trip. The regions are built again each time that a type widens, so
  /// no fold rests on a shape that only the first trip has.
  Values loop(ValueRange inits, function_ref<Value(ValueRange)> condition,
              function_ref<Values(ValueRange)> body,
              LoopHints *hints = nullptr);

  /// Requires all of `condition`: now if it is constant, else at run
  /// time.
  void check(Value condition, const Twine &message);

  /// Resolves an axis that may count from the end.
  int64_t resolveAxis(int64_t axis, int64_t rank);
  /// Resolves `axes`, sorts them and drops repeats.
  SmallVector<int64_t> resolveAxes(ArrayRef<int64_t> axes, int64_t rank);
  /// Returns the elements of `tensor`, which must be a short constant.
  SmallVector<int64_t> getConstantInts(Value tensor, const Twine &role);
  int64_t getConstantInt(Value tensor, const Twine &role);

  /// Reports `message` unless `condition` holds, and returns `!failed()`.
  bool require(bool condition, const Twine &message);
  bool failed() const { return hasFailed; }

private:
  /// Returns the loop, or null if it failed or had to widen `hints.types`.
  WhileOp tryLoop(ValueRange inits, function_ref<Value(ValueRange)> condition,
                  function_ref<Values(ValueRange)> body, LoopHints &hints);

  bool hasFailed = false;
  /// Set while loops assume nothing of their carries but the rank.
  bool isPessimistic = false;
};

} // namespace mlir::xlakit::graph

#endif // XLAKIT_DIALECT_GRAPH_GRAPHBUILDER_H
