//===- Decompose.cpp - Composite ops as simpler ones ----------------------===//

#include "Dialect/Graph/GraphBuilder.h"
#include "Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::xlakit {
#define GEN_PASS_DEF_DECOMPOSEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::xlakit

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

static Value decomposeSoftmax(GraphBuilder &b, Value input, float beta,
                              bool takeLog) {
  if (isQuantized(input))
    return nullptr;
  Value scaled = b.make<MulOp>(input, b.scalarLike(input, beta));
  // Subtracting the maximum keeps the exponential finite.
  Value shifted = b.make<SubOp>(
      scaled, b.reduce(ReduceKind::Max, scaled, -1, /*keepDims=*/true));
  Value powers = b.make<ExpOp>(shifted);
  Value sum = b.reduce(ReduceKind::Sum, powers, -1, /*keepDims=*/true);
  return takeLog ? b.make<SubOp>(shifted, b.make<LogOp>(sum))
                 : b.make<DivOp>(powers, sum);
}

template <typename WeightedOp>
static void dequantizeWeights(GraphBuilder &b, WeightedOp op) {
  if (!isQuantized(op.getInput()) && isQuantized(op.getFilter()))
    op.getFilterMutable().assign(
        b.makeAs<DequantizeOp>(op.getType().getElementType(), op.getFilter()));
}

/// Returns true if an op on quantized values has no lowering to integers.
static bool needsFloats(Operation *op) {
  if (auto softmax = dyn_cast<SoftmaxOp>(op)) {
    // Only in its usual form: bytes, whose whole range is from 0 to 1.
    auto result = dyn_cast<quant::UniformQuantizedType>(
        softmax.getType().getElementType());
    return !result || result.getScale() != 1.0 / 256 ||
           result.getStorageTypeIntegralWidth() != 8 ||
           getElementBytes(getElementTypeOrSelf(softmax.getInput())) != 1 ||
           softmax.getBeta().isNegative();
  }
  if (auto resize = dyn_cast<ResizeOp>(op))
    return resize.getMethod() == ResizeMethod::Bilinear;
  return isa<LogSoftmaxOp, ReduceOp>(op) ||
         (op->hasTrait<trait::Broadcasting>() &&
          !isa<AddOp, SubOp, MulOp, ClampOp, QuantizeOp, DequantizeOp,
               BitcastOp>(op));
}

static Value decompose(GraphBuilder &b, Operation *op);

static Value computeInFloats(GraphBuilder &b, Operation *op) {
  IRMapping reals;
  for (Value operand : llvm::make_filter_range(op->getOperands(), isQuantized))
    reals.map(operand, b.makeAs<DequantizeOp>(b.getF32Type(), operand));
  Operation *real = b.clone(*op, reals);
  Value result = real->getResult(0);
  if (!isQuantized(result))
    return result;
  result.setType(getTensorType(result).clone(b.getF32Type()));
  if (Value simpler = decompose(b, real)) {
    real->erase();
    result = simpler;
  }
  return b.makeAs<QuantizeOp>(getElementTypeOrSelf(op->getResult(0)), result);
}

/// Returns what replaces `op`, or null if it stays.
static Value decompose(GraphBuilder &b, Operation *op) {
  if (op->getNumOperands() > 0 && isQuantized(op->getOperand(0)) &&
      needsFloats(op))
    return computeInFloats(b, op);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<SoftmaxOp, LogSoftmaxOp>([&](auto op) {
        return decomposeSoftmax(b, op.getInput(), op.getBeta().convertToFloat(),
                                isa<LogSoftmaxOp>(op));
      })
      .Case<Conv2DOp, DepthwiseConv2DOp, TransposeConv2DOp, DenseOp>(
          [&](auto op) {
            dequantizeWeights(b, op);
            return nullptr;
          })
      .Default(nullptr);
}

namespace {
struct DecomposePass : xlakit::impl::DecomposePassBase<DecomposePass> {
  void runOnOperation() override {
    getOperation()->walk([&](ShapeFunction op) {
      GraphBuilder b(op.getLoc(), op);
      Value replacement = decompose(b, op);
      if (b.failed())
        return signalPassFailure();
      if (!replacement)
        return;
      // The users were verified against the declared type.
      replacement.setType(op->getResult(0).getType());
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    });
  }
};
} // namespace
