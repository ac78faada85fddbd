//===- Quantized.cpp - Lowers arithmetic on quantized tensors -------------===//

#include "Conversion/GraphToLinalg/Quantized.h"

#include "Conversion/GraphToLinalg/FixedPoint.h"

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

Access xlakit::mapScales(
    Lowering &l, Type element, ArrayRef<double> scales,
    function_ref<void(HostTensorBuilder &, int64_t, double)> set) {
  return {makeVector(l, element, std::ssize(scales),
                     [&](auto &data, int64_t i) { set(data, i, scales[i]); }),
          {scales.size() == 1 ? l.getAffineConstantExpr(0)
                              : l.loopIndex(l.shape.size() - 1)}};
}

Value xlakit::finishLayer(Lowering &l, Operation *op, Value sums, Value bias) {
  if (!isQuantized(op->getResult(0)))
    return addBias(l, sums, l.get(bias));
  SmallVector<double> scales = getSumScales(op);
  AffineExpr channel = l.loopIndex(l.shape.size() - 1);
  bool inFloats = roundsOnce(op), isWide = hasWideSums(op, bias);
  SmallVector<Access> inputs = {l.identity(sums)};
  if (inFloats) {
    inputs.push_back(mapScales(
        l, l.getF64Type(), scales,
        [](auto &data, int64_t i, double scale) { data.setFloat(i, scale); }));
  } else {
    for (auto field : {&Multiplier::mantissa, &Multiplier::exponent})
      inputs.push_back(mapScales(l, l.getI64Type(), scales,
                                 [&](auto &data, int64_t i, double scale) {
                                   data.setInt(i, Multiplier(scale).*field);
                                 }));
  }
  if (bias)
    inputs.push_back({l.get(bias), {channel}});

  FixedPoint f(l);
  Arithmetic narrow(l, getSumType(op)), reals(l, l.getF64Type());
  return l.map(l.shape, l.element, inputs, [&](ValueRange in) {
    Value sum = narrow.convertTo(f.type, in[0]);
    if (bias)
      sum = f.add(sum, Arithmetic(l, bias).convertTo(f.type, in.back()));
    if (inFloats) {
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

static Value lowerByRecipe(Lowering &l, Operation *op) {
  auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return l.broadcastTo(l.get(operand), l.shape);
  });
  return l.map(l.shape, l.element, inputs, [&](ValueRange in) -> Value {
    ElementArithmetic a(l, op, in);
    Value result = computeInIntegers(a, op);
    if (isa<CompareOp>(op))
      return arith::ExtUIOp::create(l, l.element, result);
    return FixedPoint(l).store(result, getUniform(op->getResult(0)));
  });
}

void xlakit::addQuantizedLowerings(LoweringSet &set) {
  set.add<AddOp, SubOp, MulOp, QuantizeOp, ClampOp, PreluOp,
          SquaredDifferenceOp, CompareOp>(lowerByRecipe, hasIntegerRecipe);
}
