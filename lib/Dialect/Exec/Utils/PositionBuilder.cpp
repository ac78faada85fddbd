//===- PositionBuilder.cpp - Turns positions into code --------------------===//

#include "Dialect/Exec/Utils/PositionBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::xlakit;

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

static size_t getDepth(Value value) {
  size_t depth = 0;
  for (Region *region = value.getParentRegion(); region;
       region = region->getParentRegion())
    ++depth;
  return depth;
}

Position PositionBuilder::declare(Value value, int64_t max,
                                  const std::optional<Position> &size) {
  if (max <= 0)
    return 0;
  auto [entry, isNew] = positions.try_emplace(value);
  if (isNew) {
    size_t number = variables.size();
    variables.push_back({value, {number}, max, getDepth(value), size});
    entry->second = getMonomial(number);
  }
  return entry->second;
}

Position PositionBuilder::declareIndex(Value index, Dim size) {
  Position limit = toPosition(size);
  return declare(index, limit.getMax() - 1, limit);
}

Dim PositionBuilder::confineSize(Value size, int64_t max) {
  return toDim(materialize(declare(emitMinimum(size, max), max)));
}

Position PositionBuilder::getMonomial(ArrayRef<size_t> factors) {
  if (factors.empty())
    return 1;
  size_t number = factors.front();
  if (factors.size() > 1) {
    auto [entry, isNew] =
        products.try_emplace(Factors(factors), variables.size());
    number = entry->second;
    if (isNew) {
      Dim max = 1;
      size_t depth = 0;
      for (size_t factor : factors) {
        max = max * variables[factor].max;
        depth = std::max(depth, variables[factor].depth);
      }
      variables.push_back({nullptr, Factors(factors), max.toStatic(), depth});
    }
  }
  Position product;
  product.terms.push_back({number, 1, variables[number].max});
  return product;
}

std::optional<Position> PositionBuilder::parse(
    Value index, function_ref<std::optional<Position>(Value)> getOperand) {
  Operation *op = index.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return std::nullopt;
  std::optional<Position> lhs = getOperand(op->getOperand(0));
  std::optional<Position> rhs = getOperand(op->getOperand(1));
  if (!lhs || !rhs)
    return std::nullopt;
  if (isa<arith::MulIOp>(op))
    return multiply(*lhs, *rhs);
  return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;
}

Position PositionBuilder::toPosition(Dim dim) {
  if (std::optional<int64_t> constant = dim.getConstant())
    return *constant;
  Value value = dim.getValue();
  if (auto found = positions.find(value); found != positions.end())
    return found->second;
  std::optional<Position> sum =
      parse(value, [&](Value operand) { return toPosition(toDim(operand)); });
  return sum ? positions[value] = *sum : declare(value, Position::kUnbounded);
}

//===----------------------------------------------------------------------===//
// Code
//===----------------------------------------------------------------------===//

Value PositionBuilder::once(const void *key, const Position &detail,
                            const Position &position,
                            function_ref<Value()> build) {
  std::tuple all(key, detail, position);
  auto isInScope = [&](Value value) {
    return !value || value.getParentRegion()->isAncestor(
                         getInsertionBlock()->getParent());
  };
  if (auto found = known.find(all);
      found != known.end() && isInScope(found->second))
    return found->second;
  Value value = build();
  return known[std::move(all)] = value;
}

template <typename OpTy>
Value PositionBuilder::emitBinary(const Position &lhs, const Position &rhs) {
  return once(TypeID::get<OpTy>().getAsOpaquePointer(), rhs, lhs,
              [&]() -> Value {
                Value a = materialize(lhs), b = materialize(rhs);
                if constexpr (std::is_same_v<OpTy, arith::CmpIOp>)
                  return OpTy::create(*this, arith::CmpIPredicate::ult, a, b);
                else
                  return OpTy::create(*this, a, b);
              });
}

/// As unsigned, what is negative is too large.
Value PositionBuilder::emitMinimum(Value value, const Position &max) {
  return once(value.getAsOpaquePointer(), max, 1, [&] {
    return arith::MinUIOp::create(*this, value, materialize(max));
  });
}

/// An empty array has no index. Taking it for one of a single element keeps the
/// bounds of all variables true.
Position PositionBuilder::makePositive(const Position &size) {
  if (size.getMin() > 0)
    return size;
  return declare(emitBinary<arith::MaxSIOp>(size, 1),
                 std::max<int64_t>(size.getMax(), 1));
}

Value PositionBuilder::getValue(size_t number) {
  if (Value value = variables[number].value)
    return value;
  Factors older = variables[number].factors;
  size_t newest = older.pop_back_val();
  Position lhs = getMonomial(older);
  return emitBinary<arith::MulIOp>(lhs, getMonomial(newest));
}

Value PositionBuilder::materialize(const Position &position) {
  return once(nullptr, 0, position, [&]() -> Value {
    if (position.terms.empty())
      return toIndex(position.offset);
    // The outermost variables first, so that positions share their partial
    // sums, and those move out of loops.
    Position rest = position, last = std::exchange(rest.offset, 0);
    if (position.offset == 0) {
      auto innermost = std::ranges::max_element(rest.terms, {}, [&](auto term) {
        return std::pair(variables[term.variable].depth, term.variable);
      });
      last.terms = {*innermost};
      rest.terms.erase(innermost);
    }
    if (rest.terms.empty()) {
      auto [number, factor, max] = last.terms.front();
      return (toDim(getValue(number)) * factor).getValue();
    }
    Value lhs = materialize(rest);
    return arith::AddIOp::create(*this, lhs, materialize(last));
  });
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

SmallVector<Value> PositionBuilder::repeat(
    Dim trips, ValueRange inits,
    function_ref<SmallVector<Value>(Position, ValueRange)> body) {
  if (trips.isKnownEqual(0))
    return inits;
  if (trips.isKnownEqual(1))
    return body(0, inits);
  return loop(0, trips, 1, inits, [&](Dim trip, ValueRange carries) {
    return body(declareIndex(trip.getValue(), trips), carries);
  });
}

void PositionBuilder::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(op.thenYield());
  body();
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Position PositionBuilder::multiply(const Position &a, const Position &b) {
  if (b.terms.empty())
    return a * b.offset;
  Position product = a * b.offset + (b - b.offset) * a.offset;
  for (const Position::Term &x : a.terms)
    for (const Position::Term &y : b.terms) {
      Factors factors = variables[x.variable].factors;
      factors.append(variables[y.variable].factors);
      llvm::sort(factors);
      product = product + getMonomial(factors) * (x.factor * y.factor);
    }
  return product;
}

std::pair<Position, Position> PositionBuilder::split(const Position &position,
                                                     const Position &size) {
  if (size.terms.empty())
    return position.split(size.offset);
  if (size.terms.size() > 1 || size.offset != 0)
    return {0, position};
  Position::Term unit = size.terms.front();
  Factors needed = variables[unit.variable].factors;
  Position high;
  for (const Position::Term &term : position.terms) {
    ArrayRef<size_t> factors = variables[term.variable].factors;
    if (term.factor % unit.factor != 0 ||
        !std::ranges::includes(factors, needed))
      continue;
    Factors others;
    std::ranges::set_difference(factors, needed, std::back_inserter(others));
    high = high + getMonomial(others) * (term.factor / unit.factor);
  }
  Position low = position - multiply(high, size);
  if (low.getMin() < 0)
    return {0, position};
  return {high, low};
}

std::pair<Position, Position> PositionBuilder::divide(const Position &position,
                                                      Dim divisor) {
  Position size = toPosition(divisor);
  auto [quotient, rest] = split(position, size);
  if (isAlwaysWithin(rest, divisor))
    return {quotient, rest};
  int64_t unit = rest.findUnit(size);
  Position units = size.split(unit).first, by = makePositive(units);
  auto [high, low] = rest.split(unit);
  int64_t most = high.getMax() / std::max<int64_t>(units.getMin(), 1);
  quotient =
      quotient + declare(emitBinary<arith::DivUIOp>(high, by), most, most + 1);
  Position remainder =
      declare(emitBinary<arith::RemUIOp>(high, by), units.getMax() - 1, units);
  return {quotient, remainder * unit + low};
}

//===----------------------------------------------------------------------===//
// Layouts and maps
//===----------------------------------------------------------------------===//

Position PositionBuilder::locate(const Layout &layout,
                                 ArrayRef<Position> indices) {
  assert(!layout.keptRows && "rows that wrap around are not a sum");
  Position position = toPosition(layout.offset);
  for (auto [index, stride] : llvm::zip_equal(indices, layout.strides))
    if (!stride.isKnownEqual(0))
      position = position + multiply(index, toPosition(stride));
  return position;
}

Positions PositionBuilder::delinearize(Position position, ArrayRef<Dim> sizes) {
  Positions indices(sizes.size());
  // What is left at the outermost real dimension is known to fit it.
  size_t first =
      llvm::find_if(sizes, [](Dim size) { return !size.isKnownEqual(1); }) -
      sizes.begin();
  for (size_t dim = sizes.size(); dim-- > first + 1;)
    std::tie(position, indices[dim]) = divide(position, sizes[dim]);
  if (first < sizes.size())
    indices[first] = position;
  return indices;
}

Position PositionBuilder::apply(AffineExpr expression,
                                ArrayRef<Position> dimensions) {
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return dimensions[dimension.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Position lhs = apply(binary.getLHS(), dimensions);
  Position rhs = apply(binary.getRHS(), dimensions);
  // With no symbols, a divisor is a constant.
  switch (binary.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return multiply(lhs, rhs);
  case AffineExprKind::Mod:
    return divide(lhs, rhs.offset).second;
  case AffineExprKind::CeilDiv:
    return divide(lhs + rhs - 1, rhs.offset).first;
  default:
    return divide(lhs, rhs.offset).first;
  }
}

Positions PositionBuilder::apply(AffineMap map, ArrayRef<Position> dimensions) {
  return llvm::map_to_vector<4>(map.getResults(), [&](AffineExpr result) {
    return apply(result, dimensions);
  });
}

//===----------------------------------------------------------------------===//
// Bounds
//===----------------------------------------------------------------------===//

Position PositionBuilder::confine(const Position &position, Dim size) {
  Position limit = toPosition(size);
  int64_t unit = position.findUnit(limit);
  Position units = limit.split(unit).first;
  auto [high, low] = position.split(unit);
  if (units == 1)
    return low;
  // As unsigned, what is negative is too large.
  Value confined = emitBinary<arith::MinUIOp>(high, makePositive(units) - 1);
  return declare(confined, units.getMax() - 1, units) * unit + low;
}

Position PositionBuilder::confine(Value index, Dim size) {
  return declareIndex(emitMinimum(index, makePositive(toPosition(size)) - 1),
                      size);
}

bool PositionBuilder::isAlwaysWithin(const Position &position, Dim size) {
  if (position.getMin() < 0)
    return false;
  if (std::optional<int64_t> constant = size.getConstant())
    return position.getMax() < *constant;
  // With each index at its last value, only sizes are left, which may cancel.
  Position room = toPosition(size) - position.offset;
  for (const Position::Term &term : position.terms) {
    Position most = std::max<int64_t>(term.factor, 0);
    for (size_t factor : Factors(variables[term.variable].factors)) {
      std::optional<Position> limit = variables[factor].size;
      most = multiply(most, limit ? *limit - 1 : getMonomial(factor));
    }
    room = room - most;
  }
  return room.getMin() > 0;
}

Value PositionBuilder::isWithin(const Position &position, Dim size) {
  if (isAlwaysWithin(position, size))
    return nullptr;
  Position limit = toPosition(size);
  int64_t unit = position.findUnit(limit);
  return emitBinary<arith::CmpIOp>(position.split(unit).first,
                                   limit.split(unit).first);
}

Value PositionBuilder::both(Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return arith::AndIOp::create(*this, a, b);
}
