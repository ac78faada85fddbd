//===- GraphToVulkan.cpp - Lowers the GPU's parts -------------------------===//

#include "Conversion/GraphToVulkan/Lowerings.h"
#include "Dialect/Vulkan/Vulkan.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_FROMGRAPHPASS
#include "Dialect/Vulkan/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;

/// Each element of a concatenation looks at every input, so a long one is
/// cheaper in stages.
static void shorten(graph::ConcatOp op) {
  constexpr size_t kMaxInputs = 8;
  OpBuilder b(op);
  while (op.getInputs().size() > kMaxInputs) {
    SmallVector<Value> pieces;
    for (ValueRange rest = op.getInputs(); !rest.empty();) {
      ValueRange some = rest.take_front(kMaxInputs);
      rest = rest.drop_front(some.size());
      SmallVector<int64_t> shape(op.getType().getShape());
      shape[op.getAxis()] = 0;
      for (Value input : some)
        shape[op.getAxis()] +=
            graph::getTensorType(input).getDimSize(op.getAxis());
      pieces.push_back(graph::ConcatOp::create(
          b, op.getLoc(), op.getType().clone(shape), some, op.getAxis()));
    }
    op.getInputsMutable().assign(pieces);
  }
}

/// The reference fills each border of a padded tensor on its own. Here no
/// element is written that is not read, so one fill of the whole is simpler.
static void fillWhole(tensor::InsertSliceOp op) {
  auto border = op.getSource().getDefiningOp<linalg::FillOp>();
  if (!border)
    return;
  Value scalar = border.getInputs()[0];
  if (auto whole = op.getDest().getDefiningOp<linalg::FillOp>();
      whole && whole.getInputs()[0] == scalar)
    return IRRewriter(op).replaceOp(op, whole);
  if (op.getDest().getDefiningOp<tensor::EmptyOp>())
    IRRewriter(op).replaceOpWithNewOp<linalg::FillOp>(op, scalar, op.getDest());
}

namespace {
struct FromGraphPass : vulkan::impl::FromGraphPassBase<FromGraphPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    module.walk(shorten);
    if (failed(lowerGraph(module, [](LoweringSet &set) {
          vulkan::addFloatScaling(set);
          vulkan::addParallelLowerings(set);
        })))
      return signalPassFailure();
    module.walk(fillWhole);
    for (auto part : module.getOps<func::FuncOp>())
      vulkan::convertChecks(part);
  }
};
} // namespace
