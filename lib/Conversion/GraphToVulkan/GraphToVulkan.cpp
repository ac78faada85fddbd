//===- GraphToVulkan.cpp - Lowers the GPU's parts -------------------------===//

#include "Conversion/GraphToLinalg/Quantized.h"
#include "Conversion/GraphToVulkan/Lowerings.h"
#include "Conversion/InternalPasses.h"
#include "Dialect/Graph/Utils/ExpandArithmetic.h"
#include "Dialect/Graph/Utils/Rewriting.h"
#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Dialect/Vulkan/Transforms/Reads.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"

namespace mlir::xlakit {
#define GEN_PASS_DEF_GRAPHTOVULKANPASS
#include "Conversion/InternalPasses.h.inc"
} // namespace mlir::xlakit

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

/// These follow from the few functions that kernels compute precisely.
static SmallVector<Value> expandDerived(graph::GraphBuilder &b, Operation *op) {
  using namespace graph;
  if (!isa<AsinOp, AcosOp, AtanOp, SinhOp, CoshOp, AsinhOp, AcoshOp, AtanhOp>(
          op))
    return {};
  return {expandArithmetic(b, op)};
}

/// A sum has no fixed order here, so a driver may fuse and reorder its terms.
static void freeSums(linalg::GenericOp op) {
  if (!vulkan::isReduction(op))
    return;
  auto flags = arith::FastMathFlags::contract | arith::FastMathFlags::reassoc;
  op.walk([&](arith::AddFOp sum) { sum.setFastmath(flags); });
  op.walk([&](arith::MulFOp product) { product.setFastmath(flags); });
}

static bool isNotOnBytes(Operation *op) { return !vulkan::isOnSteps<1>(op); }

namespace {
struct GraphToVulkanPass
    : xlakit::impl::GraphToVulkanPassBase<GraphToVulkanPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    vulkan::Device gpu = vulkan::Device::lookUp(getOperation());
    module.walk(shorten);
    if (failed(rewriteOps(module, expandDerived)) ||
        failed(lowerGraph(module, [&](LoweringSet &set) {
          vulkan::addFloatScaling(set, gpu);
          vulkan::addParallelLowerings(set);
          set.add<graph::TransposeConv2DOp>(
              [&](Lowering &l, graph::TransposeConv2DOp op) {
                return finishLayer(l, op, vulkan::sumLayer(l, op, gpu),
                                   op.getBias());
              },
              isNotOnBytes);
        })))
      return signalPassFailure();
    module.walk(fillWhole);
    module.walk(freeSums);
    for (auto part : module.getOps<func::FuncOp>())
      vulkan::convertChecks(part);
  }
};
} // namespace
