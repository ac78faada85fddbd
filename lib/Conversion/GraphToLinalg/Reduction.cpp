//===- Reduction.cpp - Lowers ops that combine along an axis --------------===//

#include "Conversion/GraphToLinalg/Arithmetic.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using Access = Lowering::Access;

/// Returns accumulators, starting at `initial`, for a reduction along `axes`.
static Access makeAccumulators(Lowering &l, ArrayRef<Dim> input,
                               ArrayRef<int64_t> axes, Value initial) {
  Shape sizes;
  SmallVector<AffineExpr> indices;
  for (auto [dim, size] : llvm::enumerate(input)) {
    if (llvm::is_contained(axes, dim))
      continue;
    sizes.push_back(size);
    indices.push_back(l.loopIndex(dim));
  }
  return {l.fill(sizes, initial), indices};
}

static Value getNeutral(Arithmetic &a, ReduceKind kind, Type element) {
  if (kind == ReduceKind::Max)
    return a.lowest();
  if (kind == ReduceKind::Min && !element.isInteger(1))
    return a.highest();
  return a.number(kind == ReduceKind::Prod || kind == ReduceKind::Min ? 1 : 0);
}

static Value combine(Arithmetic &a, ReduceKind kind, Value x, Value y) {
  switch (kind) {
  case ReduceKind::Sum:
  case ReduceKind::Mean:
    return a.add(x, y);
  case ReduceKind::Prod:
    return a.mul(x, y);
  case ReduceKind::Min:
    return a.min(x, y);
  case ReduceKind::Max:
    return a.max(x, y);
  }
  llvm_unreachable("unknown kind");
}

static Value lowerReduce(Lowering &l, ReduceOp op) {
  Type element = op.getType().getElementType();
  ReduceKind kind = op.getKind();
  // The sum behind a mean of integers must not wrap, nor one of halves stall.
  Type wide = element;
  if (kind == ReduceKind::Mean && element.isInteger())
    wide = l.getI64Type();
  else if (element.isF16())
    wide = l.getF32Type();
  Arithmetic inputs(l, element), a(l, wide);
  auto convert = [&](Arithmetic &from, Type to, Value x) {
    return wide == element ? x : from.convertTo(to, x);
  };

  Value input = l.get(op.getInput());
  Shape sizes = l.shapeOf(input);
  Value result = l.accumulate(
      sizes.size(), l.identity(input),
      makeAccumulators(l, sizes, op.getAxes(), getNeutral(a, kind, element)),
      [&](ValueRange in) {
        return SmallVector<Value>{
            combine(a, kind, in[1], convert(inputs, wide, in[0]))};
      })[0];
  result = l.reshape(result, l.shape);
  if (kind != ReduceKind::Mean && wide == element)
    return result;

  Dim count = 1;
  if (kind == ReduceKind::Mean)
    for (int64_t axis : op.getAxes())
      count = count * sizes[axis];
  Value divisor = a.fromIndex(a.isFloat() ? count : max(count, 1));
  return l.map(l.shape, l.element, l.identity(result), [&](ValueRange in) {
    return convert(a, element, a.div(in[0], divisor));
  });
}

template <typename ArgOp>
static Value lowerArgReduce(Lowering &l, ArgOp op) {
  constexpr bool kSeeksMax = std::is_same_v<ArgOp, ArgMaxOp>;
  Arithmetic values(l, op.getInput()), positions(l, l.element);
  Value input = l.get(op.getInput());
  Shape sizes = l.shapeOf(input);
  int64_t axis = op.getAxis();
  Access best = makeAccumulators(
      l, sizes, axis, kSeeksMax ? values.lowest() : values.highest());
  Access where = makeAccumulators(l, sizes, axis, positions.number(0));
  return l.accumulate(
      sizes.size(), l.identity(input), {best, where}, [&](ValueRange in) {
        Value wins =
            kSeeksMax ? values.less(in[1], in[0]) : values.less(in[0], in[1]);
        Value here = positions.fromIndex(
            l.toDim(linalg::IndexOp::create(l, axis).getResult()));
        return SmallVector<Value>{values.select(wins, in[0], in[1]),
                                  values.select(wins, here, in[2])};
      })[1];
}

void xlakit::addReductionLowerings(LoweringSet &set) {
  set.add<ReduceOp>(lowerReduce);
  set.add<ArgMaxOp>(lowerArgReduce<ArgMaxOp>);
  set.add<ArgMinOp>(lowerArgReduce<ArgMinOp>);
}
