//===- Quantized.cpp - Lowers arithmetic on quantized tensors -------------===//
//
// Scales are floats in a model file. Where LiteRT combines them as floats
// before it widens them, so does this, since that decides the multiplier's last
// bits.
//
//===----------------------------------------------------------------------===//

#include "Conversion/GraphToLinalg/Quantized.h"

#include "Conversion/GraphToLinalg/FixedPoint.h"

#include <cmath>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using Access = Lowering::Access;

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

Value xlakit::getFactor(Lowering &l, Value operand) {
  Type element = getElementTypeOrSelf(operand);
  auto uniform = dyn_cast<quant::UniformQuantizedType>(element);
  // A per-channel filter is signed and symmetric, or it was refused.
  if (!uniform || (uniform.isSigned() && uniform.getZeroPoint() == 0))
    return l.get(operand);
  Type wide = l.getIntegerType(16 * getElementBytes(element));
  if (std::optional<HostTensor> constant = HostTensor::match(operand)) {
    HostTensorBuilder data(constant->getType().clone(wide),
                           constant->isSplat());
    for (int64_t i = 0;
         i < std::min(constant->size(), constant->isSplat() ? 1 : INT64_MAX);
         ++i)
      data.setInt(i, constant->getInt(i) - uniform.getZeroPoint());
    return lowerConstant(l, data.finish());
  }
  Arithmetic stored(l, element), a(l, wide);
  return l.map(l.getShape(operand), wide, l.identity(l.get(operand)),
               [&](ValueRange in) {
                 Value x = stored.convertTo(wide, in[0]);
                 return a.sub(
                     x, a.number(static_cast<double>(uniform.getZeroPoint())));
               });
}

Type xlakit::getSumType(Operation *op) {
  Type element = getElementTypeOrSelf(op->getOperand(0));
  if (!isa<quant::QuantizedType>(element))
    return getStorageType(element);
  return IntegerType::get(op->getContext(),
                          getElementBytes(element) == 1 ? 32 : 64);
}

Value xlakit::finishLayer(Lowering &l, Operation *op, Value sums, Value bias) {
  if (!isQuantized(op->getResult(0)))
    return addBias(l, sums, l.get(bias));
  SmallVector<double> scales = getSumScales(op);
  AffineExpr channel = l.loopIndex(l.shape.size() - 1);
  auto perChannel = [&](Type element,
                        function_ref<void(HostTensorBuilder &, int64_t)> set) {
    return Access{makeVector(l, element, std::ssize(scales), set),
                  {scales.size() == 1 ? l.getAffineConstantExpr(0) : channel}};
  };
  // A dense layer alone scales in floating point.
  bool isDense = isa<DenseOp>(op);
  SmallVector<Access> inputs = {l.identity(sums)};
  if (isDense) {
    inputs.push_back(perChannel(l.getF64Type(), [&](auto &data, int64_t i) {
      data.setFloat(i, scales[i]);
    }));
  } else {
    for (auto field : {&Multiplier::mantissa, &Multiplier::exponent})
      inputs.push_back(perChannel(l.getI64Type(), [&](auto &data, int64_t i) {
        data.setInt(i, Multiplier(scales[i]).*field);
      }));
  }
  if (bias)
    inputs.push_back({l.get(bias), {channel}});

  FixedPoint f(l);
  Arithmetic narrow(l, getSumType(op)), reals(l, l.getF64Type());
  bool isWide = narrow.type == f.type &&
                (!bias || getElementTypeOrSelf(bias).isInteger(64));
  return l.map(l.shape, l.element, inputs, [&](ValueRange in) {
    Value sum = narrow.convertTo(f.type, in[0]);
    if (bias)
      sum = f.add(sum, Arithmetic(l, bias).convertTo(f.type, in.back()));
    if (isDense) {
      Value real = math::RoundOp::create(
          l, reals.mul(f.convertTo(reals.type, sum), in[1]));
      sum = Arithmetic(l, l.getI32Type())
                .convertTo(f.type, reals.convertTo(l.getI32Type(), real));
    } else {
      sum =
          isWide ? f.scaleWide(sum, in[1], in[2]) : f.scale(sum, in[1], in[2]);
    }
    return f.store(sum, getUniform(op->getResult(0)));
  });
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

/// Gives `body` the operands' elements less their zero points, and stores what
/// it returns as steps of the result.
static Value mapSteps(Lowering &l, Operation *op,
                      function_ref<Value(FixedPoint &, ValueRange)> body) {
  auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return l.broadcastTo(l.get(operand), l.shape);
  });
  FixedPoint f(l);
  return l.map(l.shape, l.element, inputs, [&](ValueRange in) {
    SmallVector<Value> steps;
    for (auto [stored, operand] : llvm::zip_equal(in, op->getOperands()))
      steps.push_back(f.center(stored, getUniform(operand)));
    return f.store(body(f, steps), getUniform(op->getResult(0)));
  });
}

/// Brings both terms to a common, much finer scale.
static Value lowerAddOrSub(Lowering &l, Operation *op) {
  double lhs = getScale(op->getOperand(0)), rhs = getScale(op->getOperand(1));
  double common = 2 * std::max(lhs, rhs);
  int64_t headroom = l.element.isInteger(8) ? 1 << 20 : 1 << 15;
  return mapSteps(l, op, [&](FixedPoint &f, ValueRange in) {
    Value a = f.scale(f.mul(in[0], f.integer(headroom)), lhs / common);
    Value b = f.scale(f.mul(in[1], f.integer(headroom)), rhs / common);
    return f.scale(
        isa<AddOp>(op) ? f.add(a, b) : f.sub(a, b),
        common / (static_cast<double>(headroom) * getScale(op->getResult(0))));
  });
}

static Value lowerMul(Lowering &l, MulOp op) {
  double product = getScale(op.getLhs()) * getScale(op.getRhs());
  return mapSteps(l, op, [&](FixedPoint &f, ValueRange in) {
    return f.scale(f.mul(in[0], in[1]), product / getScale(op));
  });
}

static Value lowerPrelu(Lowering &l, PreluOp op) {
  double input = getScale(op.getLhs()), output = getScale(op);
  return mapSteps(l, op, [&](FixedPoint &f, ValueRange in) {
    Value below = f.scale(
        f.mul(in[0], in[1]),
        roundToFloat(roundToFloat(input * getScale(op.getRhs())) / output));
    Value above = f.scale(in[0], roundToFloat(input / output));
    return f.select(f.less(in[0], f.integer(0)), below, above);
  });
}

static Value lowerSquaredDifference(Lowering &l, SquaredDifferenceOp op) {
  constexpr int64_t kHeadroom = 1 << 7;
  double lhs = getScale(op.getLhs()), rhs = getScale(op.getRhs());
  double common = 2 * std::max(lhs, rhs), unit = common / kHeadroom;
  return mapSteps(l, op, [&](FixedPoint &f, ValueRange in) {
    Value a = f.scale(f.mul(in[0], f.integer(kHeadroom)), lhs / common);
    Value gap =
        f.sub(a, f.scale(f.mul(in[1], f.integer(kHeadroom)), rhs / common));
    return f.scale(f.mul(gap, gap), unit * unit / getScale(op));
  });
}

/// Compares the real values, rounded to 1/256.
static Value lowerCompare(Lowering &l, CompareOp op) {
  FixedPoint f(l);
  auto toReal = [&](Value stored, Value operand) {
    return f.scale(f.mul(f.center(stored, getUniform(operand)), f.integer(256)),
                   getScale(operand));
  };
  return l.map(
      l.shape, l.element,
      {l.broadcastTo(l.get(op.getLhs()), l.shape),
       l.broadcastTo(l.get(op.getRhs()), l.shape)},
      [&](ValueRange in) -> Value {
        Value lhs = toReal(in[0], op.getLhs());
        return arith::ExtUIOp::create(
            l, l.element,
            f.compare(op.getPredicate(), lhs, toReal(in[1], op.getRhs())));
      });
}

static Value lowerRequantize(Lowering &l, QuantizeOp op) {
  return mapSteps(l, op, [&](FixedPoint &f, ValueRange in) {
    return f.scale(in[0], getScale(op.getInput()) / getScale(op));
  });
}

static Value lowerClamp(Lowering &l, ClampOp op) {
  double scale = getScale(op),
         ratio = roundToFloat(getScale(op.getInput()) / scale);
  return mapSteps(l, op, [&](FixedPoint &f, ValueRange in) {
    auto getBound = [&](const APFloat &bound) {
      return f.number(
          std::clamp(std::round(roundToFloat(bound.convertToFloat() / scale)),
                     -0x1p32, 0x1p32));
    };
    Value steps = ratio == 1 ? in[0] : f.scale(in[0], ratio);
    if (std::optional<APFloat> bound = op.getMin())
      steps = f.max(steps, getBound(*bound));
    if (std::optional<APFloat> bound = op.getMax())
      steps = f.min(steps, getBound(*bound));
    return steps;
  });
}

void xlakit::addQuantizedLowerings(LoweringSet &set) {
  auto applies = [](Operation *op) { return isQuantized(op->getOperand(0)); };
  set.add<AddOp, SubOp>(lowerAddOrSub, applies);
  set.add<MulOp>(lowerMul, applies);
  set.add<QuantizeOp>(lowerRequantize, applies);
  set.add<ClampOp>(lowerClamp, applies);
  set.add<PreluOp>(lowerPrelu, applies);
  set.add<SquaredDifferenceOp>(lowerSquaredDifference, applies);
  set.add<CompareOp>(lowerCompare, applies);
}
