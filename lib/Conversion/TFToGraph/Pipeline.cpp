//===- Pipeline.cpp - --tf-functionalize ----------------------------------===//

#include "Conversion/Passes.h"
#include "Dialect/Graph/GraphOps.h"
#include "Dialect/TF/TFOps.h"
#include "Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::xlakit;

namespace mlir::xlakit {
#define GEN_PASS_DEF_TFFUNCTIONALIZEPASS
#include "Conversion/Passes.h.inc"
} // namespace mlir::xlakit

namespace {
struct TFFunctionalizePass
    : xlakit::impl::TFFunctionalizePassBase<TFFunctionalizePass> {
  using Base::Base;

  void runOnOperation() override {
    if (!tf::containsTFOps(getOperation()))
      return markAllAnalysesPreserved();
    OpPassManager passes(ModuleOp::getOperationName());
    passes.addPass(tf::createPrunePass());
    passes.addPass(tf::createStructurePass());
    passes.addPass(tf::createInlineFunctionsPass());
    passes.addPass(tf::createPrunePass());
    passes.addPass(createTFToGraphPass(
        {llvm::to_vector(udoFiles), llvm::to_vector(customOpLibraries)}));
    passes.addPass(createRefineShapesPass());
    passes.addPass(createFoldConstantsPass());
    passes.addPass(createFuseLayersPass());
    if (failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
};
} // namespace
