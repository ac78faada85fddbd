//===- Model.cpp - Describes and compiles a loaded model ------------------===//

#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/GraphOps.h"
#include "Driver/Messages.h"
#include "Support/Files.h"
#include "Text.h"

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

ModelSummary Model::summarize() const {
  ModelSummary summary;
  module->walk<WalkOrder::PreOrder>([&](graph::WhileOp loop) {
    summary.loops.push_back(summarizeLoop(loop));
  });
  summary.signatures = signatures;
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

absl::Status Model::compile(const std::string &path,
                            const CPUTargetOptions &options) const {
  MessageCollector messages(context.get(), nullptr);
  OwningOpRef<ModuleOp> copy = cast<ModuleOp>(module->clone());
  std::unique_ptr<llvm::MemoryBuffer> compiled = compileForCPU(*copy, options);
  if (!compiled)
    return messages.getError();
  if (std::error_code error = replaceFile(path, compiled->getBuffer()))
    return absl::UnavailableError("can't write " + xlart::quote(path) + ": " +
                                  error.message());
  return absl::OkStatus();
}
