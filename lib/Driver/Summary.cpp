//===- Summary.cpp - Describes a loaded model -----------------------------===//

#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/GraphOps.h"
#include "Driver/Messages.h"
#include "Formats/CustomOps/CustomOps.h"

using namespace mlir;
using namespace mlir::xlakit;

static LoopSummary summarizeLoop(graph::WhileOp loop) {
  auto getName = [](Location loc) {
    return llvm::join(ArrayRef(graph::getNodeNames(loc)).take_front(1), "");
  };
  Block &body = loop.getBodyRegion().front();
  LoopSummary summary{getName(loop.getLoc()), {}};
  for (auto [first, carry, next] : llvm::zip_equal(
           loop.getInits(), body.getArguments(), body.back().getOperands()))
    summary.carries.push_back(
        {getName(carry.getLoc()), graph::describe(first.getType()),
         graph::describe(next.getType()), graph::describe(carry.getType())});
  return summary;
}

static ModelSummary summarize(ModuleOp module) {
  ModelSummary summary;
  module->walk<WalkOrder::PreOrder>([&](graph::WhileOp loop) {
    summary.loops.push_back(summarizeLoop(loop));
  });
  graph::Dim multiplyAdds = 0;
  DenseSet<const char *> weights;
  module->walk([&](Operation *op) {
    if (auto constant = dyn_cast<graph::ConstantOp>(op)) {
      std::optional<graph::HostTensor> data =
          graph::HostTensor::match(constant);
      if (data && weights.insert(data->getBytes().data()).second)
        summary.weightBytes += std::ssize(data->getBytes());
    } else if (isa_and_present<graph::GraphDialect>(op->getDialect()) &&
               !isa<graph::YieldOp, graph::VariableOp>(op)) {
      std::string name = op->getName().stripDialect().str();
      if (auto custom = dyn_cast<graph::CustomOp>(op))
        name += " " + custom.getKernel().str();
      ++summary.opCounts[name];
      graph::ShapeContext shapes;
      multiplyAdds = multiplyAdds + graph::countMultiplyAdds(op, shapes);
    }
  });
  summary.multiplyAdds = multiplyAdds.getConstant();
  return summary;
}

ModelSummary Model::inspect(const InspectOptions &options) const {
  ModelSummary summary = summarize(getModule());
  summary.signatures = signatures;
  auto attempt = [&](const char *target, function_ref<bool(ModuleOp)> takes) {
    MessageCollector messages(context.get(), nullptr);
    OwningOpRef<ModuleOp> copy = getModule().clone();
    std::optional<std::string> &refusal = summary.refusals[target];
    if (failed(refuseGuesses(*copy)) || !takes(*copy))
      refusal = std::string(messages.getError().message());
  };
  if (options.cpu)
    attempt("cpu", [&](ModuleOp copy) {
      return (summary.arenaBytes = planArenaForCPU(copy, {})).has_value();
    });
  if (options.vulkan)
    attempt("vulkan", [&](ModuleOp copy) {
      absl::StatusOr<VulkanOptions> gpu = resolveDescription(options.gpu);
      if (gpu.ok())
        summary.placement = placeOnVulkan(copy, *gpu);
      else
        emitError(UnknownLoc::get(context.get()),
                  std::string(gpu.status().message()));
      return summary.placement.has_value();
    });
  if (options.tflite)
    attempt("tflite",
            [](ModuleOp copy) { return exportTFLite(copy, {}) != nullptr; });
  return summary;
}
