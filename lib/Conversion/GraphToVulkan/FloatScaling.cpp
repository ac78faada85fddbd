//===- FloatScaling.cpp - Requantizes in float32 --------------------------===//

#include "Conversion/GraphToLinalg/Arithmetic.h"
#include "Conversion/GraphToLinalg/FixedPoint.h"
#include "Conversion/GraphToLinalg/Quantized.h"
#include "Conversion/GraphToVulkan/Lowerings.h"
#include "Dialect/Graph/Utils/FloatRecipes.h"
#include "Dialect/Vulkan/Transforms/Placement.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

/// Returns the stored form of `steps`, a real number of steps of the result.
static Value storeSteps(Lowering &l, Value steps, Operation *op) {
  quant::UniformQuantizedType type = getUniform(op->getResult(0));
  Arithmetic reals(l, l.getF32Type()), words(l, l.getI32Type());
  auto zero = static_cast<double>(type.getZeroPoint());
  StepRange range = getResultRange(op);
  steps = reals.atLeast(steps, reals.number(range.low));
  steps = reals.atMost(steps, reals.number(range.high));
  // Ties go to even, as on the CPU.
  Value whole = arith::FPToSIOp::create(l, words.type,
                                        math::RoundEvenOp::create(l, steps));
  return words.convertTo(type, words.add(whole, words.number(zero)));
}

static Value lowerLayer(Lowering &l, Operation *op, Value products,
                        Value bias) {
  AffineExpr channel = l.loopIndex(l.shape.size() - 1);
  SmallVector<Lowering::Access> inputs = {
      l.identity(products), mapScales(l, l.getF32Type(), getSumScales(op),
                                      [](auto &data, int64_t i, double scale) {
                                        data.setFloat(i, scale);
                                      })};
  if (bias)
    inputs.push_back({l.get(bias), {channel}});
  Arithmetic sums(l, getSumType(op)), reals(l, l.getF32Type());
  return l.map(l.shape, l.element, inputs, [&](ValueRange in) {
    Value sum = in[0];
    if (bias)
      sum = sums.add(sum, Arithmetic(l, bias).convertTo(sums.type, in[2]));
    return storeSteps(l, reals.mul(sums.convertTo(reals.type, sum), in[1]), op);
  });
}

/// For a result with more bits than a float32. The reference multiplies by a
/// float64, whose 53 bits go here in two parts, so that no product overflows.
static Value lowerWideDense(Lowering &l, DenseOp op, Value products) {
  constexpr int kLowBits = 26, kHighBits = 27;
  SmallVector<double> scales = getSumScales(op);
  AffineExpr channel = l.loopIndex(l.shape.size() - 1);
  SmallVector<Lowering::Access> inputs = {l.identity(products)};
  auto addPart =
      [&](function_ref<int64_t(int64_t mantissa, int exponent)> get) {
        inputs.push_back(
            mapScales(l, l.getI32Type(), scales,
                      [&](auto &data, int64_t i, double scale) {
                        int exponent = 0;
                        double fraction = std::frexp(scale, &exponent);
                        data.setInt(i, get(std::llround(std::ldexp(
                                               fraction, kLowBits + kHighBits)),
                                           exponent));
                      }));
      };
  addPart([](int64_t mantissa, int) { return mantissa >> kLowBits; });
  addPart([](int64_t mantissa, int) { return mantissa % (1 << kLowBits); });
  addPart(
      [](int64_t, int exponent) { return std::min(kHighBits - exponent, 62); });
  if (op.getBias())
    inputs.push_back({l.get(op.getBias()), {channel}});
  FixedPoint f(l);
  return l.map(l.shape, l.element, inputs, [&](ValueRange narrow) {
    auto in = llvm::map_to_vector(
        narrow, [&](Value x) { return Arithmetic(l, x).convertTo(f.type, x); });
    Value sum = op.getBias() ? f.add(in[0], in[4]) : in[0];
    Value sign = f.shiftRight(sum, f.integer(63));
    auto giveSign = [&](Value x) {
      return f.sub(arith::XOrIOp::create(l, x, sign), sign);
    };
    Value size = giveSign(sum);
    Value scaled = f.add(f.mul(size, in[1]),
                         f.shiftRight(f.mul(size, in[2]), f.integer(kLowBits)));
    scaled = giveSign(f.divideByPower(scaled, in[3]));
    scaled = f.min(f.max(scaled, f.integer(INT32_MIN)), f.integer(INT32_MAX));
    return f.store(scaled, getUniform(op));
  });
}

static Value lowerByRecipe(Lowering &l, Operation *op) {
  auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return l.broadcastTo(l.get(operand), l.shape);
  });
  Arithmetic words(l, l.getI32Type());
  return l.map(l.shape, l.element, inputs, [&](ValueRange in) {
    Scalar steps = FloatRecipe::match(op)->apply([&](unsigned i) {
      quant::UniformQuantizedType type = getUniform(op->getOperand(i));
      Scalar word(l, Arithmetic(l, type).convertTo(words.type, in[i]));
      return (word - static_cast<double>(type.getZeroPoint()))
          .convert<arith::SIToFPOp>(l.getF32Type());
    });
    return storeSteps(l, steps, op);
  });
}

/// An activation that keeps its input's steps needs no floats.
static Value lowerClamp(Lowering &l, ClampOp op) {
  quant::UniformQuantizedType type = getUniform(op);
  if (getUniform(op.getInput()) != type)
    return lowerByRecipe(l, op);
  auto zero = static_cast<double>(type.getZeroPoint());
  StepRange range = getResultRange(op);
  Arithmetic a(l, type);
  return l.map(l.shape, l.element, l.identity(l.get(op.getInput())),
               [&](ValueRange in) {
                 Value x = a.max(in[0], a.number(range.low + zero));
                 return a.min(x, a.number(range.high + zero));
               });
}

void vulkan::addFloatScaling(LoweringSet &set, const Device &device) {
  auto sum = [device](Lowering &l, Operation *op) {
    return device.hasIntegerDot && canSumInWords(op) ? sumInWords(l, op)
                                                     : sumLayer(l, op, device);
  };
  auto lowerWeighted = [sum](Lowering &l, auto op) {
    return lowerLayer(l, op, sum(l, op), op.getBias());
  };
  set.add<Conv2DOp, DepthwiseConv2DOp, TransposeConv2DOp>(lowerWeighted,
                                                          isOnSteps<1>);
  // The reference for this one takes float64, whatever the width.
  set.add<DenseOp>(lowerWeighted, isOnSteps<2>);
  set.add<MatMulOp>(
      [](Lowering &l, MatMulOp op) {
        return lowerLayer(l, op, sumProducts(l, op), nullptr);
      },
      isOnSteps<1>);
  set.add<Conv2DOp, DepthwiseConv2DOp, DenseOp>(sum, isUnscaledLayer);
  set.add<DenseOp>(
      [sum](Lowering &l, DenseOp op) {
        return lowerWideDense(l, op, sum(l, op));
      },
      [](Operation *op) { return hasWideResult(op) && !isUnscaledLayer(op); });
  auto applies = [](Operation *op) {
    std::optional<FloatRecipe> recipe = FloatRecipe::match(op);
    return recipe && (!isa<AddOp, SubOp>(op) || recipe->hasSmallFactors());
  };
  set.add<AddOp, SubOp, MulOp, QuantizeOp>(lowerByRecipe, applies);
  set.add<ClampOp>(lowerClamp, applies);
}
