//===- Decompose.cpp - Composite ops as simpler ones ----------------------===//

#include "Dialect/Graph/GraphBuilder.h"
#include "Transforms/Passes.h"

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

/// Returns what replaces `op`, or null if it stays.
static Value decompose(GraphBuilder &b, Operation *op) {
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
