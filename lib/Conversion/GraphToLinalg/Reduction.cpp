//===- Reduction.cpp - Lowers ops that combine along an axis --------------===//

#include "Conversion/GraphToLinalg/Arithmetic.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using Access = Lowering::Access;

Access xlakit::makeAccumulators(Lowering &l, ArrayRef<Dim> input,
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

static Value lowerScan(Lowering &l, ScanOp op) {
  Arithmetic a(l, op.getInput());
  ArrayRef<Dim> shape = l.shape;
  Shape sizes = {getProduct(shape.take_front(op.getAxis())),
                 shape[op.getAxis()],
                 getProduct(shape.drop_front(op.getAxis() + 1))};
  Value input = l.reshape(l.get(op.getInput()), sizes);
  Value neutral = getNeutral(a, op.getKind(), op.getType().getElementType());
  Value result = l.loop(
      0, sizes[0] * sizes[2], 1, l.empty(sizes, l.element),
      [&](Dim line, ValueRange outer) {
        Shape place = delinearize(line, {sizes[0], sizes[2]});
        auto carried = l.loop(
            0, sizes[1], 1, {outer[0], neutral}, [&](Dim step, ValueRange in) {
              Shape at = {place[0],
                          op.getReverse() ? sizes[1] - 1 - step : step,
                          place[1]};
              Value total =
                  combine(a, op.getKind(), in[1], l.extract(input, at));
              return SmallVector<Value>{
                  l.update(in[0], at, op.getExclusive() ? in[1] : total),
                  total};
            });
        return SmallVector<Value>{carried[0]};
      })[0];
  return l.reshape(result, shape);
}

/// Keeps the best of a row in order, and moves each newcomer up to its place.
static SmallVector<Value> lowerTopK(Lowering &l, TopKOp op) {
  Arithmetic values(l, op.getInput()), positions(l, op.getIndices());
  Dim rows = getProduct(ArrayRef(l.shape).drop_back()), k = l.shape.back();
  Dim length = l.getShape(op.getInput()).back();
  Value input = l.reshape(l.get(op.getInput()), {rows, length});
  auto beats = [&](Value x, Value best, Dim row, Dim rank) {
    return l.toDim(Value(arith::IndexCastUIOp::create(
        l, l.getIndexType(), values.less(l.extract(best, {row, rank}), x))));
  };
  auto insert = [&](Dim row, Dim column, ValueRange best) {
    Value x = l.extract(input, {row, column});
    Value newcomer[] = {x, positions.fromIndex(column)};
    Dim last = min(column, k - 1);
    Dim enters = either(lt(column, k), beats(x, best[0], row, k - 1));
    Dim candidates = choose(enters, last, 0);
    Dim place = l.toDim(
        l.loop(0, candidates, 1, l.toIndex(0), [&](Dim rank, ValueRange ahead) {
          return SmallVector<Value>{
              l.toIndex(l.toDim(ahead[0]) + 1 - beats(x, best[0], row, rank))};
        })[0]);
    return l.loop(
        0, choose(enters, last - place + 1, 0), 1, best,
        [&](Dim step, ValueRange in) {
          Dim rank = last - step;
          SmallVector<Value> out;
          for (auto [list, value] : llvm::zip_equal(in, newcomer)) {
            Value above = l.extract(list, {row, max(rank - 1, 0)});
            out.push_back(l.update(
                list, {row, rank},
                values.select(l.toBool(eq(rank, place)), value, above)));
          }
          return out;
        });
  };
  SmallVector<Value> results = {l.fill({rows, k}, values.number(0)),
                                l.fill({rows, k}, positions.number(0))};
  results = l.loop(
      0, choose(eq(k, 0), 0, rows), 1, results, [&](Dim row, ValueRange outer) {
        return l.loop(0, length, 1, outer, [&](Dim column, ValueRange best) {
          return insert(row, column, best);
        });
      });
  return {l.reshape(results[0], l.shape), l.reshape(results[1], l.shape)};
}

void xlakit::addReductionLowerings(LoweringSet &set) {
  set.add<ScanOp>(lowerScan);
  set.add<TopKOp>(lowerTopK);
  set.add<ReduceOp>(lowerReduce);
  set.add<ArgMaxOp>(lowerArgReduce<ArgMaxOp>);
  set.add<ArgMinOp>(lowerArgReduce<ArgMinOp>);
}
