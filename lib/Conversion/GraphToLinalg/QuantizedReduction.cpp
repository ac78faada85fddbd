//===- QuantizedReduction.cpp - Quantized ops along an axis ---------------===//

#include "Conversion/GraphToLinalg/FixedPoint.h"
#include "Conversion/GraphToLinalg/Quantized.h"

#include <cmath>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using Access = Lowering::Access;

/// Combines each row of a result-shaped nest. `body` gets the total last.
static Access reduceRows(Lowering &l, ArrayRef<Access> inputs, Value initial,
                         Lowering::Body body) {
  return l.identity(l.accumulate(
      l.shape.size(), inputs,
      l.identity(l.fill(ArrayRef(l.shape).drop_back(), initial)),
      [&](ValueRange in) { return SmallVector<Value>{body(in)}; })[0]);
}

static Access findLargest(Lowering &l, SoftmaxOp op) {
  Arithmetic stored(l, op.getInput());
  return reduceRows(l, l.identity(l.get(op.getInput())), stored.lowest(),
                    [&](ValueRange in) { return stored.max(in[0], in[1]); });
}

static Value makeTable(Lowering &l, Type element, ArrayRef<int64_t> entries) {
  return makeVector(
      l, element, std::ssize(entries),
      [&](HostTensorBuilder &data, int64_t i) { data.setInt(i, entries[i]); });
}

static Value lowerByteSoftmax(Lowering &l, SoftmaxOp op) {
  // The sum has this many integer bits.
  constexpr int64_t kSumBits = 12;
  FixedPoint f(l);
  Arithmetic bytes(l, op.getInput());
  Value table = makeTable(l, l.getI32Type(), getByteExponentials(op));
  Access input = l.identity(l.get(op.getInput())), largest = findLargest(l, op);
  auto lookUp = [&](ValueRange in) -> Value {
    Dim distance = Arithmetic(l, l.getIntegerType(8, /*isSigned=*/false))
                       .toIndex(bytes.sub(in[1], in[0]));
    return arith::ExtSIOp::create(l, f.type, l.extract(table, distance));
  };
  Access sums =
      reduceRows(l, {input, largest}, f.integer(0), [&](ValueRange in) {
        return f.add(in[2], f.divideByPower(lookUp(in), f.integer(kSumBits)));
      });
  return l.map(l.shape, l.element, {input, largest, sums}, [&](ValueRange in) {
    // The sum is (1 + fraction) * 2^(top - 31 + kSumBits).
    Value top =
        f.sub(f.integer(63), math::CountLeadingZerosOp::create(l, in[2]));
    Value fraction =
        f.sub(f.shiftRight(f.shiftLeft(in[2], f.sub(f.integer(62), top)),
                           f.integer(31)),
              f.integer(int64_t{1} << 31));
    Value share = f.multiplyFractions(f.invertOnePlus(fraction), lookUp(in));
    return f.store(f.divideByPower(share, f.add(top, f.integer(kSumBits - 8))),
                   getUniform(op));
  });
}

/// Both the exponential, from -10 to 0, and `1 / (1 + x)` are interpolated.
static Value lowerWordSoftmax(Lowering &l, SoftmaxOp op) {
  WordSoftmax tables(op);
  Value exponentials = makeTable(l, l.getI16Type(), tables.exponentials);
  Value inverses = makeTable(l, l.getI16Type(), tables.inverses);
  FixedPoint f(l);
  Arithmetic words(l, op.getInput());
  auto lookUp = [&](Value table, Value position) {
    position = f.min(f.max(position, f.integer(0)), f.integer(UINT16_MAX));
    return words.convertTo(f.type, l.extract(table, f.toIndex(position)));
  };
  auto exp = [&](ValueRange in) {
    Value x = words.convertTo(f.type, in[0]);
    x = f.scale(f.sub(x, words.convertTo(f.type, in[1])), tables.rate);
    return lookUp(exponentials, f.add(x, f.integer(UINT16_MAX)));
  };
  Access input = l.identity(l.get(op.getInput())), largest = findLargest(l, op);
  Access sums =
      reduceRows(l, {input, largest}, f.integer(0),
                 [&](ValueRange in) { return f.add(in[2], exp(in)); });
  return l.map(l.shape, l.element, {input, largest, sums}, [&](ValueRange in) {
    // The sum is (1 + fraction) * 2^top.
    Value top =
        f.sub(f.integer(63), math::CountLeadingZerosOp::create(l, in[2]));
    Value fraction = f.divideByPower(f.shiftLeft(in[2], f.integer(16)), top);
    Value inverse = lookUp(inverses, f.sub(fraction, f.integer(1 << 16)));
    return f.store(f.divideByPower(f.mul(exp(in), inverse), top),
                   getUniform(op));
  });
}

static Value lowerL2Normalize(Lowering &l, L2NormalizeOp op) {
  FixedPoint f(l);
  auto type = getUniform(op.getInput());
  Access input = l.identity(l.get(op.getInput()));
  Access sums = reduceRows(l, input, f.integer(0), [&](ValueRange in) {
    Value x = f.center(in[0], type);
    return f.add(in[1], f.mul(x, x));
  });
  return l.map(l.shape, l.element, {input, sums}, [&](ValueRange in) {
    auto [mantissa, exponent] = f.invertRoot(in[1]);
    Value x = f.center(in[0], type);
    // The result has 7 fractional bits, which the two kernels add in different
    // places.
    if (type.isSigned())
      exponent = f.add(exponent, f.integer(7));
    else
      x = f.shiftLeft(x, f.integer(7));
    return f.store(f.scale(x, mantissa, exponent), getUniform(op));
  });
}

/// As `FixedPoint::scale`, for a sum that may not fit 32 bits. One that does
/// not loses its last bits.
static Value scaleLongSum(FixedPoint &f, Value sum, Value mantissa,
                          Value exponent) {
  Value zeros = math::CountLeadingZerosOp::create(f.b, f.max(sum, f.neg(sum)));
  Value excess = f.max(f.sub(f.integer(33), zeros), f.integer(0));
  // Past this exponent, or this limit, every result saturates.
  exponent = f.min(f.add(exponent, excess), f.integer(20));
  Value limit =
      f.shiftRight(f.integer(INT32_MAX), f.max(exponent, f.integer(0)));
  sum = f.max(f.min(f.shiftRight(sum, excess), limit), f.neg(limit));
  return f.scale(sum, mantissa, exponent);
}

static Value lowerSumOrMean(Lowering &l, ReduceOp op) {
  FixedPoint f(l);
  auto type = getUniform(op.getInput());
  Value input = l.get(op.getInput());
  Shape sizes = l.shapeOf(input);
  Dim count = 1;
  for (int64_t axis : op.getAxes())
    count = count * sizes[axis];
  bool isShort =
      le(count, getElementBytes(type) == 1 ? kMaxBytesInSum : INT16_MAX).is(1);
  Arithmetic stored(l, type), a(l, isShort ? getSumType(op) : f.type);
  Value sums =
      l.accumulate(sizes.size(), l.identity(input),
                   makeAccumulators(l, sizes, op.getAxes(), a.number(0)),
                   [&](ValueRange in) {
                     return SmallVector<Value>{
                         a.add(in[1], stored.convertTo(a.type, in[0]))};
                   })[0];

  Multiplier multiplier(getScale(op.getInput()) / getScale(op));
  Dim mantissa = multiplier.mantissa, exponent = multiplier.exponent;
  if (op.getKind() == ReduceKind::Mean) {
    // The division goes into the mantissa, which is first widened by as much.
    Dim power = 1;
    for (int64_t bit = 1;
         bit <= std::min<int64_t>(32, 31 + multiplier.exponent); ++bit) {
      Dim fits = le(int64_t{1} << bit, count);
      power = power * (fits + 1);
      exponent = exponent - fits;
    }
    mantissa = mantissa * power / max(count, 1);
  }
  Value offset = f.fromIndex(count * type.getZeroPoint()),
        factor = f.fromIndex(mantissa), shift = f.fromIndex(exponent);
  return l.map(l.shape, l.element, l.identity(l.reshape(sums, l.shape)),
               [&](ValueRange in) {
                 Value sum = f.sub(a.convertTo(f.type, in[0]), offset);
                 return f.store(isShort ? f.scale(sum, factor, shift)
                                        : scaleLongSum(f, sum, factor, shift),
                                getUniform(op));
               });
}

void xlakit::addQuantizedReductionLowerings(LoweringSet &set) {
  auto applies = [](Operation *op) { return isQuantized(op->getOperand(0)); };
  set.add<SoftmaxOp>(
      [](Lowering &l, SoftmaxOp op) {
        return l.element.isInteger(8) ? lowerByteSoftmax(l, op)
                                      : lowerWordSoftmax(l, op);
      },
      applies);
  set.add<L2NormalizeOp>(lowerL2Normalize, applies);
  set.add<ReduceOp>(lowerSumOrMean, applies);
}
