//===- Position.cpp - Index arithmetic that knows its ranges --------------===//

#include "Conversion/VulkanToGPU/Position.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

//===----------------------------------------------------------------------===//
// Position
//===----------------------------------------------------------------------===//

Position Position::operator+(const Position &other) const {
  Position sum = *this;
  sum.offset += other.offset;
  for (const Term &term : other.terms) {
    auto at =
        std::ranges::lower_bound(sum.terms, term.variable, {}, &Term::variable);
    if (at == sum.terms.end() || at->variable != term.variable)
      sum.terms.insert(at, term);
    else if (at->factor == -term.factor)
      sum.terms.erase(at);
    else
      at->factor += term.factor;
  }
  return sum;
}

Position Position::operator*(int64_t factor) const {
  if (factor == 0)
    return 0;
  Position product = *this;
  product.offset *= factor;
  for (Term &term : product.terms)
    term.factor *= factor;
  return product;
}

int64_t Position::getMin() const {
  int64_t min = offset;
  for (const Term &term : terms)
    min += std::min<int64_t>(term.factor * term.max, 0);
  return min;
}

std::optional<int64_t> Position::getRemainder(int64_t divisor) const {
  Position low = split(divisor).second;
  return low.terms.empty() ? std::optional(low.offset) : std::nullopt;
}

std::pair<Position, Position> Position::split(int64_t unit) const {
  Position high, low = offset;
  for (const Term &term : terms) {
    if (term.factor % unit == 0)
      high.terms.push_back({term.variable, term.factor / unit, term.max});
    else
      low.terms.push_back(term);
  }
  high.offset = llvm::divideFloorSigned(low.getMin(), unit);
  low.offset -= high.offset * unit;
  return {high, low};
}

int64_t Position::findUnit(int64_t size) const {
  auto factors = llvm::map_to_vector(
      terms, [](const Term &term) { return std::abs(term.factor); });
  llvm::sort(factors, std::greater());
  int64_t unit = size;
  for (int64_t factor : factors) {
    if (split(unit).second.getMax() < unit)
      break;
    unit = std::gcd(unit, factor);
  }
  return unit;
}

Position vulkan::linearize(ArrayRef<Position> indices,
                           ArrayRef<int64_t> sizes) {
  Position position;
  for (auto [index, size] : llvm::zip_equal(indices, sizes))
    position = position * size + index;
  return position;
}

//===----------------------------------------------------------------------===//
// PositionBuilder
//===----------------------------------------------------------------------===//

Value PositionBuilder::once(const void *key, int64_t detail,
                            const Position &position,
                            function_ref<Value()> build) {
  std::tuple all(key, detail, position);
  if (auto found = known.find(all); found != known.end())
    return found->second;
  Value value = build();
  return known[std::move(all)] = value;
}

Position PositionBuilder::variable(Value index, int64_t max) {
  Position position;
  if (max == 0)
    return position;
  auto [entry, isNew] = numbers.try_emplace(index, variables.size());
  if (isNew)
    variables.push_back(index);
  position.terms.push_back({entry->second, 1, max});
  return position;
}

Value PositionBuilder::materialize(const Position &position) {
  return once(nullptr, 0, position, [&]() -> Value {
    if (position.terms.empty())
      return toIndex(position.offset);
    // The oldest variables first, so that positions share their partial sums,
    // and those move out of loops.
    Position rest = position, last = std::exchange(rest.offset, 0);
    if (position.offset == 0) {
      last.terms = {rest.terms.back()};
      rest.terms.pop_back();
    }
    if (rest.terms.empty()) {
      auto [number, factor, max] = last.terms.front();
      return (toDim(variables[number]) * factor).getValue();
    }
    Value lhs = materialize(rest);
    return arith::AddIOp::create(*this, lhs, materialize(last));
  });
}

template <typename OpTy>
Value PositionBuilder::apply(const Position &position, int64_t constant) {
  return once(TypeID::get<OpTy>().getAsOpaquePointer(), constant, position,
              [&]() -> Value {
                Value lhs = materialize(position), rhs = materialize(constant);
                if constexpr (std::is_same_v<OpTy, arith::CmpIOp>)
                  return OpTy::create(*this, arith::CmpIPredicate::ult, lhs,
                                      rhs);
                else
                  return OpTy::create(*this, lhs, rhs);
              });
}

std::pair<Position, Position> PositionBuilder::divide(const Position &position,
                                                      int64_t divisor) {
  auto [quotient, rest] = position.split(divisor);
  int64_t unit = rest.findUnit(divisor), units = divisor / unit;
  if (units == 1)
    return {quotient, rest};
  auto [high, low] = rest.split(unit);
  return {quotient + variable(apply<arith::DivUIOp>(high, units),
                              high.getMax() / units),
          variable(apply<arith::RemUIOp>(high, units), units - 1) * unit + low};
}

Positions PositionBuilder::delinearize(Position position,
                                       ArrayRef<int64_t> sizes) {
  Positions indices(sizes.size());
  // What is left at the outermost real dimension is known to fit it.
  size_t first = llvm::find_if(sizes, [](int64_t size) { return size > 1; }) -
                 sizes.begin();
  for (size_t dim = sizes.size(); dim-- > first + 1;)
    std::tie(position, indices[dim]) = divide(position, sizes[dim]);
  if (first < sizes.size())
    indices[first] = position;
  return indices;
}

Position PositionBuilder::confine(const Position &position, int64_t size) {
  int64_t unit = position.findUnit(size), last = size / unit - 1;
  auto [high, low] = position.split(unit);
  if (last == 0)
    return low;
  // As unsigned, what is negative is too large.
  return variable(apply<arith::MinUIOp>(high, last), last) * unit + low;
}

Position PositionBuilder::confine(Value index, int64_t size) {
  Value confined = once(index.getAsOpaquePointer(), size, 0, [&] {
    return arith::MinUIOp::create(*this, index, materialize(size - 1));
  });
  return variable(confined, size - 1);
}

Value PositionBuilder::isWithin(const Position &position, int64_t size) {
  if (position.getMin() >= 0 && position.getMax() < size)
    return nullptr;
  int64_t unit = position.findUnit(size);
  return apply<arith::CmpIOp>(position.split(unit).first, size / unit);
}

Value PositionBuilder::both(Value a, Value b) {
  if (!a || !b)
    return a ? a : b;
  return arith::AndIOp::create(*this, a, b);
}

SmallVector<Value> PositionBuilder::repeat(
    int64_t trips, ValueRange inits,
    function_ref<SmallVector<Value>(Position, ValueRange)> body) {
  if (trips == 0)
    return inits;
  if (trips == 1)
    return body(0, inits);
  llvm::SaveAndRestore scope(known);
  return loop(0, trips, 1, inits, [&](Dim trip, ValueRange carries) {
    return body(variable(trip.getValue(), trips - 1), carries);
  });
}

void PositionBuilder::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  llvm::SaveAndRestore scope(known);
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPoint(op.thenYield());
  body();
}
