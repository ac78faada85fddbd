//===- ExpandArithmetic.cpp - Formulas for what has no kernel -------------===//

#include "Support/ExpandArithmetic.h"

#include "Support/Term.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

static Term exp(Term x) { return x.apply<ExpOp>(); }
static Term log(Term x) { return x.apply<LogOp>(); }
static Term sqrt(Term x) { return x.apply<SqrtOp>(); }

/// Near 0, where the plain formula cancels, the series takes over.
static Term expm1(Term x) {
  Term series = x * (x * (x * (x * (x / 120 + 1.0 / 24) + 1.0 / 6) + 0.5) + 1);
  return (exp(x) - 1).where(x.abs() < 0.125, series);
}

/// The rounding of `1 + x` cancels in the quotient.
static Term log1p(Term x) {
  Term sum = x + 1, added = sum - 1;
  return (log(sum) * (x / added))
      .where(added.equals(0), x)
      .where(added.equals(x), log(sum));
}

static Term asinh(Term x) {
  Term size = x.abs(), square = x * x;
  return x.apply<SignOp>() *
         log1p(size + square / (sqrt(square + 1) + 1))
             .where(size > 1e9, log(size) + std::numbers::ln2);
}

/// GELU is the one kernel that evaluates it.
static Term erf(Term x) {
  Term scaled = x.min(6).max(-6) * std::numbers::sqrt2, square = x * x;
  Term series = x * (square * (square / 10 - 1.0 / 3) + 1) *
                (2 * std::numbers::inv_sqrtpi);
  return (scaled.apply<GeluOp>(false) * 2 / scaled - 1)
      .where(x.abs() < 0.125, series);
}

static Term getCosine(Term sine) { return sqrt((-sine + 1) * (sine + 1)); }

static Value expandFunction(Operation *op, Term x) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](Expm1Op) { return expm1(x); })
      .Case([&](Log1pOp) { return log1p(x); })
      .Case([&](TanOp) { return x.apply<SinOp>() / x.apply<CosOp>(); })
      .Case([&](AsinOp) { return x.apply<Atan2Op>(getCosine(x)); })
      .Case([&](AcosOp) { return getCosine(x).apply<Atan2Op>(x); })
      .Case([&](AtanOp) { return x.apply<Atan2Op>(x.number(1)); })
      .Case([&](SinhOp) { return (expm1(x) - expm1(-x)) * 0.5; })
      .Case([&](CoshOp) { return (exp(x) + exp(-x)) * 0.5; })
      .Case([&](AsinhOp) { return asinh(x); })
      .Case([&](AcoshOp) { return log(x + sqrt(x - 1) * sqrt(x + 1)); })
      .Case([&](AtanhOp) { return (log1p(x) - log1p(-x)) * 0.5; })
      .Case([&](ErfOp) { return erf(x); })
      .Default(nullptr);
}

/// Adding differs from xor by twice the carries. Halves can't overflow.
static Term bitwiseAnd(Term x, Term y) {
  Term one = x.number(1), two = x.number(2);
  Term a = x.apply<ShiftRightOp>(one), b = y.apply<ShiftRightOp>(one);
  return (a + b - a.apply<XorOp>(b)) +
         x.apply<FloorModOp>(two) * y.apply<FloorModOp>(two);
}

static Term clamp(ClampOp op, Term x) {
  bool isInteger = x.getElementType().isInteger();
  auto getBound = [&](const APFloat &bound, double (*inward)(double)) {
    double real = bound.convertToFloat();
    if (!isInteger)
      return real;
    bool hasSign = !isUnsigned(x.getElementType());
    double past = std::ldexp(1.0, x.getElementType().getIntOrFloatBitWidth() -
                                      (hasSign ? 1 : 0));
    return std::clamp(inward(real), hasSign ? -past : 0,
                      std::floor(std::nextafter(past, 0.0)));
  };
  if (std::optional<APFloat> bound = op.getMin())
    x = x.max(getBound(*bound, std::ceil));
  if (std::optional<APFloat> bound = op.getMax())
    x = x.min(getBound(*bound, std::floor));
  return x;
}

/// Each round doubles how far back an element has gathered from.
static Value expandScan(ScanOp op, Term x) {
  if (op.getKind() != ReduceKind::Prod)
    return nullptr;
  int64_t axis = op.getAxis();
  Term length = x.size(axis);
  auto shift = [&](Term values, Term distance) {
    Term from = length.iota() + (op.getReverse() ? distance : -distance);
    Term isOutside = (from < 0) | (from >= length);
    return values.gather(from.min(length - 1).max(0), axis)
        .where(isOutside.expand(
                   llvm::to_vector(llvm::seq<int64_t>(1, x.rank() - axis))),
               1);
  };
  Term one = length.number(1);
  return x.builder().loop(
      {op.getExclusive() ? shift(x, one) : x, one},
      [&](ValueRange carries) -> Value { return x.with(carries[1]) < length; },
      [&](ValueRange carries) -> SmallVector<Value> {
        Term values = x.with(carries[0]), distance = x.with(carries[1]);
        return {values * shift(values, distance), distance * 2};
      })[0];
}

/// `rows` end in the dimension that is summed, and so do `columns`.
static Term multiplyMatrices(Term rows, Term columns) {
  return (rows.expand(-2) * columns.expand(-3)).reduce(ReduceKind::Sum, -1);
}

static Term transposeMatrices(Term x) {
  auto order = llvm::to_vector(llvm::seq(x.rank()));
  std::swap(order.end()[-1], order.end()[-2]);
  return x.transpose(order);
}

static Value expandIntegerOp(Operation *op, Term x, Term y) {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case(
          [&](AbsOp) { return isUnsigned(x.getElementType()) ? x : x.max(-x); })
      .Case([&](SignOp) {
        return (x > 0).to(x.getElementType()) - (x < 0).to(x.getElementType());
      })
      .Case([&](NotOp) { return x.number(-1) - x; })
      .Case([&](AndOp) { return bitwiseAnd(x, y); })
      .Case([&](OrOp) { return x.apply<XorOp>(y) + bitwiseAnd(x, y); })
      .Case([&](SquaredDifferenceOp) { return (x - y) * (x - y); })
      .Case([&](MatMulOp op) {
        return multiplyMatrices(op.getTransposeLhs() ? transposeMatrices(x) : x,
                                op.getTransposeRhs() ? y
                                                     : transposeMatrices(y));
      })
      .Case([&](DenseOp op) {
        Term sums = (x.expand(-2) * y).reduce(ReduceKind::Sum, -1);
        return op.getBias() ? sums + x.with(op.getBias()) : sums;
      })
      .Case<ArgMaxOp, ArgMinOp>([&](auto op) {
        int64_t axis = op.getAxis();
        Term best =
            x.reduce(isa<ArgMaxOp>(op) ? ReduceKind::Max : ReduceKind::Min,
                     axis, /*keepDims=*/true);
        return x.equals(best).template applyAs<ArgMaxOp>(
            op.getType().getElementType(), axis);
      })
      .Default(nullptr);
}

Value xlakit::expandArithmetic(GraphBuilder &b, Operation *op) {
  Term x(b, op->getOperand(0)),
      y(b, op->getOperand(op->getNumOperands() > 1 ? 1 : 0));
  if (auto clampOp = dyn_cast<ClampOp>(op))
    return clamp(clampOp, x);
  if (auto scan = dyn_cast<ScanOp>(op))
    return expandScan(scan, x);
  if (isa<RemOp>(op))
    return x.abs().apply<FloorModOp>(y.abs()) * x.apply<SignOp>();
  return x.getElementType().isInteger() ? expandIntegerOp(op, x, y)
                                        : expandFunction(op, x);
}
