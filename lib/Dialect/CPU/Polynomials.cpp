//===- Polynomials.cpp - Short forms of common functions ------------------===//
//
// The coefficients are minimax fits for relative error, which stays within 5e-7
// when they are evaluated in f32.
//
//===----------------------------------------------------------------------===//

#include "Dialect/CPU/Polynomials.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <numbers>

using namespace mlir;
using namespace mlir::xlakit;

namespace {

/// Arithmetic on f32 scalars or vectors, of one type.
class Floats : public ImplicitLocOpBuilder {
public:
  Floats(Operation *op, PatternRewriter &rewriter)
      : ImplicitLocOpBuilder(op->getLoc(), rewriter),
        type(op->getResult(0).getType()) {}

  Value number(float value) {
    return createScalarOrSplatConstant(*this, getLoc(), type, APFloat(value));
  }
  /// Unlike `math.fma`, this doesn't call libm where there is no instruction.
  Value multiplyAdd(Value a, Value b, Value c) {
    auto flags = arith::FastMathFlags::contract;
    return arith::AddFOp::create(
        *this, arith::MulFOp::create(*this, a, b, flags), c, flags);
  }
  /// `coefficients` start with the highest power's.
  Value evaluate(ArrayRef<float> coefficients, Value x) {
    Value sum = number(coefficients.front());
    for (float coefficient : coefficients.drop_front())
      sum = multiplyAdd(sum, x, number(coefficient));
    return sum;
  }
  /// Gives `otherwise` if either is a NaN.
  Value ifLess(Value a, Value b, Value then, Value otherwise) {
    return arith::SelectOp::create(
        *this, arith::CmpFOp::create(*this, arith::CmpFPredicate::OLT, a, b),
        then, otherwise);
  }

  Type type;
};

} // namespace

/// `2^(n - 1) * 2 exp(x - n ln 2)`. The halved power is still finite where the
/// result overflows. Results below 2e-38 become 0.
static LogicalResult expandExp(math::ExpOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  Floats b(op, rewriter);
  // The constants can take a negation, as in the logistic function.
  Value x = op.getOperand();
  float sign = 1;
  if (auto negation = x.getDefiningOp<arith::NegFOp>()) {
    x = negation.getOperand();
    sign = -1;
  }
  Value lowest = b.number(std::min(-87.3F * sign, 89 * sign)),
        highest = b.number(std::max(-87.3F * sign, 89 * sign));
  x = b.ifLess(x, lowest, lowest, x);
  x = b.ifLess(highest, x, highest, x);
  // This sum rounds, and its low bits are the power's exponent field.
  Value shifter = b.number(0x1.8p23F + 126);
  Value field =
      b.multiplyAdd(x, b.number(sign * std::numbers::log2e_v<float>), shifter);
  Value n = arith::SubFOp::create(b, field, shifter);
  // One part is enough, since ln 2 happens to be within 2e-9 of a float.
  Value rest =
      b.multiplyAdd(n, b.number(-sign * std::numbers::ln2_v<float>), x);
  Value doubled =
      b.evaluate({sign * 0.016580613F, 0.08379595F, sign * 0.33335274F,
                  0.999983F, sign * 1.9999994F, 2},
                 rest);
  Type integer = b.getI32Type();
  if (auto vector = dyn_cast<VectorType>(b.type))
    integer = vector.clone(integer);
  Value power = arith::ShLIOp::create(
      b, arith::BitcastOp::create(b, integer, field),
      createScalarOrSplatConstant(b, b.getLoc(), integer, 23));
  // This product is exact, so it may as well fuse with a sum.
  for (Operation *user : op->getUsers())
    if (auto sum = dyn_cast<arith::AddFOp>(user))
      rewriter.modifyOpInPlace(
          sum, [&] { sum.setFastmath(arith::FastMathFlags::contract); });
  rewriter.replaceOpWithNewOp<arith::MulFOp>(
      op, doubled, arith::BitcastOp::create(b, b.type, power),
      arith::FastMathFlags::contract);
  return success();
}

/// A ratio of polynomials, up to where the result rounds to 1.
static LogicalResult expandErf(math::ErfOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  Floats b(op, rewriter);
  Value x = op.getOperand(), square = arith::MulFOp::create(b, x, x);
  Value numerator = b.evaluate({2.1082562e-06F, 0.00028567633F, 0.0036740243F,
                                0.052479997F, 0.18789996F, 1.1283791F},
                               square);
  Value denominator = b.evaluate({3.8731752e-05F, 0.0011455226F, 0.014785082F,
                                  0.113129884F, 0.4998549F, 1},
                                 square);
  Value ratio = arith::DivFOp::create(b, arith::MulFOp::create(b, x, numerator),
                                      denominator);
  Value sign = math::CopySignOp::create(b, b.number(1), x);
  rewriter.replaceOp(op,
                     b.ifLess(b.number(3.85F * 3.85F), square, sign, ratio));
  return success();
}

void cpu::populatePolynomialPatterns(RewritePatternSet &patterns,
                                     PatternBenefit benefit) {
  patterns.add(expandExp, benefit).add(expandErf, benefit);
}
