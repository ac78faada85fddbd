//===- Resize.cpp - Lowers the resampling of images -----------------------===//

#include "Conversion/GraphToLinalg/Arithmetic.h"
#include "Conversion/GraphToLinalg/Quantized.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

namespace {
/// The two source positions that a result position lies between.
struct Sample {
  Dim low, high;
  /// How far it is from `low`, and from the start, in f32.
  Value fraction, position;
};
} // namespace

/// A GPU's quotient may be off by a few ulp, which would pick another pixel.
static Value getRatio(Arithmetic &a, Dim x, Dim y) {
  if (x.getConstant() && y.getConstant())
    return a.number(static_cast<float>(x.toStatic()) /
                    static_cast<float>(y.toStatic()));
  Value numerator = a.fromIndex(x);
  return a.div(numerator, a.fromIndex(y));
}

/// Follows TensorFlow's arithmetic in f32, since rounding decides which pixel
/// is the nearest.
static Sample locateSample(Lowering &l, ResizeOp op, Dim at, Dim from, Dim to) {
  Arithmetic a(l, l.getF32Type());
  bool isNearest = op.getMethod() == ResizeMethod::Nearest;
  Dim corner = both(op.getAlignCorners(), lt(1, to));
  Value scale = getRatio(a, from - corner, to - corner);
  Value half = a.number(op.getHalfPixelCenters() ? 0.5 : 0);
  Value position = a.mul(a.add(a.fromIndex(at), half), scale);
  if (!isNearest)
    position = a.sub(position, half);

  auto toPixel = [&](Value whole) {
    Value integer = arith::FPToSIOp::create(l, l.getI64Type(), whole);
    return min(max(l.toDim(integer), 0), from - 1);
  };
  if (isNearest && op.getAlignCorners())
    position = math::RoundOp::create(l, position);
  Value floor = math::FloorOp::create(l, position);
  return {toPixel(floor), toPixel(math::CeilOp::create(l, position)),
          a.sub(position, floor), position};
}

/// LiteRT weighs the stored values in floats, in this order.
static Value blendUnsigned(Lowering &l, ResizeOp op, const Sample &row,
                           const Sample &column,
                           function_ref<Value(Dim, Dim)> read) {
  Arithmetic stored(l, op.getInput()), a(l, l.getF32Type());
  auto getWeight = [&](const Sample &sample, bool isHigh) {
    Value distance = a.sub(sample.position, a.fromIndex(sample.low));
    return isHigh ? distance : a.sub(a.number(1), distance);
  };
  Value sum = a.number(0);
  for (bool isRight : {false, true}) {
    for (bool isBelow : {false, true}) {
      Value pixel =
          stored.convertTo(a.type, read(isBelow ? row.high : row.low,
                                        isRight ? column.high : column.low));
      pixel = a.mul(pixel, getWeight(row, isBelow));
      sum = a.add(sum, a.mul(pixel, getWeight(column, isRight)));
    }
  }
  return a.convertTo(l.element, a.add(sum, a.number(0.5)));
}

/// Signed values are weighed in integers, at positions with 10 fractional bits.
static Value lowerSignedBilinear(Lowering &l, ResizeOp op) {
  constexpr int64_t kOne = 1 << 10;
  Value input = l.get(op.getInput());
  Shape from = l.shapeOf(input);
  Arithmetic stored(l, op.getInput()), a(l, getSumType(op));
  auto blend = [&](int64_t axis, Dim at, function_ref<Value(Dim)> get) {
    Dim corner = both(op.getAlignCorners(), lt(1, l.shape[axis])),
        to = l.shape[axis] - corner;
    Dim step = (kOne * (from[axis] - corner) + to / 2) / to;
    Dim position =
        at * step + (op.getHalfPixelCenters() ? step / 2 - kOne / 2 : 0);
    Dim low = min(max(position, 0) / kOne, from[axis] - 1),
        high = min((position + kOne - 1) / kOne, from[axis] - 1),
        past = position - low * kOne;
    Value first = a.mul(get(low), a.fromIndex(kOne - past));
    return a.add(first, a.mul(get(high), a.fromIndex(past)));
  };
  return l.generate(l.shape, l.element, [&](Shape at) {
    Value sum = blend(1, at[1], [&](Dim y) {
      return blend(2, at[2], [&](Dim x) {
        return stored.convertTo(a.type, l.extract(input, {at[0], y, x, at[3]}));
      });
    });
    Value half = a.number(kOne * kOne / 2.0), negated = a.neg(half);
    sum = a.add(sum, a.select(a.less(sum, a.number(0)), negated, half));
    return a.convertTo(l.element, a.div(sum, a.number(kOne * kOne)));
  });
}

static Value lowerResize(Lowering &l, ResizeOp op) {
  Value input = l.get(op.getInput());
  Shape from = l.shapeOf(input);
  return l.generate(l.shape, l.element, [&](Shape at) {
    Sample row = locateSample(l, op, at[1], from[1], l.shape[1]);
    Sample column = locateSample(l, op, at[2], from[2], l.shape[2]);
    auto read = [&](Dim y, Dim x) {
      return l.extract(input, {at[0], y, x, at[3]});
    };
    if (op.getMethod() == ResizeMethod::Nearest)
      return read(row.low, column.low);
    if (isQuantized(op))
      return blendUnsigned(l, op, row, column, read);
    Arithmetic a(l, l.element), fractions(l, l.getF32Type());
    auto blend = [&](const Sample &sample, function_ref<Value(Dim)> get) {
      Value low = get(sample.low), step = a.sub(get(sample.high), low);
      return a.add(
          low, a.mul(step, fractions.convertTo(l.element, sample.fraction)));
    };
    return blend(row, [&](Dim y) {
      return blend(column, [&](Dim x) { return read(y, x); });
    });
  });
}

void xlakit::addResizeLowerings(LoweringSet &set) {
  set.add<ResizeOp>(lowerResize);
  set.add<ResizeOp>(lowerSignedBilinear, [](Operation *op) {
    auto resize = cast<ResizeOp>(op);
    return resize.getMethod() == ResizeMethod::Bilinear &&
           isQuantized(resize) &&
           !isUnsigned(resize.getType().getElementType());
  });
}
