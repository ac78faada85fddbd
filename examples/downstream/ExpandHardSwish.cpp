//===- ExpandHardSwish.cpp - For hardware with no hard-swish --------------===//

#include "ExpandHardSwish.h"

#include "Dialect/Graph/GraphBuilder.h"

#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace mlir::xlakit;

/// Builds `x * relu6(x + 3) / 6`.
static Value buildHardSwish(graph::GraphBuilder &builder, Value x) {
  Value shifted = builder.make<graph::AddOp>(x, builder.scalarLike(x, 3));
  Value product = builder.make<graph::MulOp>(x, builder.clamp(shifted, 0, 6));
  return builder.make<graph::MulOp>(product, builder.scalarLike(x, 1.0 / 6));
}

namespace {
struct ExpandHardSwishPass : PassWrapper<ExpandHardSwishPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandHardSwishPass)

  StringRef getArgument() const override { return "expand-hard-swish"; }
  StringRef getDescription() const override {
    return "Spell each float hard-swish as add, clamp and multiply";
  }

  void runOnOperation() override {
    getOperation()->walk([&](graph::HardSwishOp op) {
      if (!isa<FloatType>(getElementTypeOrSelf(op.getInput())))
        return;
      // The location is the source node's name, which errors and profiles show.
      graph::GraphBuilder builder(op.getLoc(), op);
      Value result = buildHardSwish(builder, op.getInput());
      if (builder.failed())
        return signalPassFailure();
      op.replaceAllUsesWith(result);
      op.erase();
    });
  }
};
} // namespace

void downstream::registerExpandHardSwishPass() {
  PassRegistration<ExpandHardSwishPass>();
}
