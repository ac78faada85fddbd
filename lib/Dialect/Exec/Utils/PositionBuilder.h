//===- PositionBuilder.h - Turns positions into code ------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_EXEC_UTILS_POSITIONBUILDER_H
#define XLAKIT_DIALECT_EXEC_UTILS_POSITIONBUILDER_H

#include "Dialect/Exec/Utils/Layout.h"
#include "Dialect/Exec/Utils/Position.h"

#include <map>

namespace mlir::xlakit {

/// Builds straight-line code, loops and branches, and no value twice. It must
/// only move forward, into and out of what it builds.
///
/// Sizes and strides are `Dim`s. One that is known only at run time becomes a
/// variable too. So if `j` is an index below `n`, `(i * n + j) / n` is `i`.
class PositionBuilder : public IndexBuilder {
public:
  using IndexBuilder::IndexBuilder;

  /// Declares that `index` is in `[0, size)`.
  Position declareIndex(Value index, Dim size);
  /// Returns a size from 0 to `max`: `size` itself, if that is in the range.
  Dim confineSize(Value size, int64_t max);
  /// Takes sums and products apart, down to what was declared. Any other value
  /// is taken to be from 0 up, with no bound.
  Position toPosition(Dim dim);
  /// If `index` is a sum, a difference or a product, returns that of what
  /// `getOperand` gives.
  std::optional<Position>
  parse(Value index, function_ref<std::optional<Position>(Value)> getOperand);
  Value materialize(const Position &position);

  Position multiply(const Position &a, const Position &b);
  /// Returns the quotient, rounded down, and the remainder. Only a constant can
  /// divide a negative position.
  std::pair<Position, Position> divide(const Position &position, Dim divisor);

  /// Returns where the element at `indices` lies.
  Position locate(const Layout &layout, ArrayRef<Position> indices);
  /// Splits a row-major `position` in `sizes` into one index for each.
  Positions delinearize(Position position, ArrayRef<Dim> sizes);
  /// Returns the results of `map`, which need not be linear.
  Positions apply(AffineMap map, ArrayRef<Position> dimensions);

  /// Returns a position in `[0, size)`: `position` itself, if that is in it. If
  /// the size turns out to be 0, the result is still no larger than its bound.
  Position confine(const Position &position, Dim size);
  Position confine(Value index, Dim size);
  /// Returns true if `position` is known to be in `[0, size)`.
  bool isAlwaysWithin(const Position &position, Dim size);
  /// Returns whether `position` is in `[0, size)`; null if it always is.
  Value isWithin(const Position &position, Dim size);
  /// Null stands for true.
  Value both(Value a, Value b);

  /// Returns what `build` gave for the same keys, if that is still in scope.
  Value once(const void *key, const Position &detail, const Position &position,
             function_ref<Value()> build);

  /// Builds a loop from 0, whose index has a known range.
  SmallVector<Value>
  repeat(Dim trips, ValueRange inits,
         function_ref<SmallVector<Value>(Position, ValueRange)> body);
  /// Builds `body` to run if `condition` holds, or is null.
  void when(Value condition, function_ref<void()> body);

private:
  /// The numbers of variables that are multiplied, in order.
  using Factors = SmallVector<size_t, 2>;
  struct Variable {
    /// Null for a product.
    Value value;
    /// Itself, unless it is a product.
    Factors factors;
    int64_t max;
    /// How many regions enclose its definition.
    size_t depth;
    /// For an index, the size that it is below.
    std::optional<Position> size = std::nullopt;
  };

  Position declare(Value value, int64_t max,
                   const std::optional<Position> &size = std::nullopt);
  /// Returns the product of the variables.
  Position getMonomial(ArrayRef<size_t> factors);
  Value getValue(size_t number);
  /// Returns `{high, low}` with `position == high * size + low`, and no
  /// negative `low`, where `high` has the terms that are multiples of `size`.
  std::pair<Position, Position> split(const Position &position,
                                      const Position &size);
  Position apply(AffineExpr expression, ArrayRef<Position> dimensions);
  template <typename OpTy>
  Value emitBinary(const Position &lhs, const Position &rhs);
  Position makePositive(const Position &size);
  Value emitMinimum(Value value, const Position &max);

  /// By number, which is their age.
  SmallVector<Variable, 0> variables;
  std::map<Factors, size_t> products;
  DenseMap<Value, Position> positions;
  std::map<std::tuple<const void *, Position, Position>, Value> known;
};

} // namespace mlir::xlakit

#endif // XLAKIT_DIALECT_EXEC_UTILS_POSITIONBUILDER_H
