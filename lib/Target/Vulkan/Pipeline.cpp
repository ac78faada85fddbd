//===- Pipeline.cpp - --lower-to-vulkan -----------------------------------===//

#include "Target/Vulkan/Pipeline.h"

#include "Conversion/InternalPasses.h"
#include "Dialect/Exec/IR/Exec.h"
#include "Dialect/Exec/Transforms/Passes.h"
#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Dialect/Vulkan/Transforms/Passes.h"
#include "Dialect/Vulkan/Transforms/Placement.h"
#include "Target/Vulkan/Passes.h"
#include "Target/Vulkan/Shader.h"
#include "Target/Vulkan/VulkanTarget.h"
#include "Transforms/Pipelines.h"

using namespace mlir;
using namespace mlir::xlakit;

void vulkan::addPlanning(OpPassManager &passes, const VulkanOptions &options) {
  addInlining(passes);
  addKernelPreparation(passes);
  passes.addPass(vulkan::createDescribeDevicePass(
      {options.deviceDescription.value_or("")}));
  passes.addPass(vulkan::createPlacePass());
  OpPassManager &parts = passes.nest<ModuleOp>();
  parts.addPass(createGraphToVulkanPass());
  parts.addPass(vulkan::createPackWeightsPass());
  parts.addPass(vulkan::createFormKernelsPass());
  bool halves = options.precision == Precision::F16;
  parts.addPass(vulkan::createJoinKernelsPass({halves}));
  if (halves)
    parts.addPass(vulkan::createHalvePrecisionPass());
}

void vulkan::addScheduling(OpPassManager &passes,
                           const VulkanOptions &options) {
  OpPassManager &parts = passes.nest<ModuleOp>();
  if (!options.tuning.empty())
    parts.addPass(vulkan::createApplyTuningPass({options.tuning}));
  parts.addPass(vulkan::createChooseSchedulesPass());
}

void vulkan::addGeneration(OpPassManager &passes) {
  OpPassManager &parts = passes.nest<ModuleOp>();
  parts.addPass(exec::createPlanArenaPass());
  parts.addPass(createVulkanToGPUPass());
  OpPassManager &kernel = parts.nest<ModuleOp>();
  kernel.addPass(createLegalizeScalarsPass());
  vulkan::addSPIRVConversion(kernel);
  passes.addPass(vulkan::createSerializePass());
}

void xlakit::buildLowerToVulkanPipeline(OpPassManager &passes,
                                        const LowerToVulkanOptions &options) {
  VulkanOptions gpu{options.device, options.precision, options.tuning};
  vulkan::addPlanning(passes, gpu);
  vulkan::addScheduling(passes, gpu);
  vulkan::addGeneration(passes);
  buildLowerToCPUPipeline(passes, {});
}

void xlakit::registerVulkanPasses() {
  vulkan::registerVulkanPasses();
  registerGraphToVulkanPass();
  registerVulkanToGPUPass();
  registerLegalizeScalarsPass();
  vulkan::registerVulkanTargetPasses();
  PassPipelineRegistration<LowerToVulkanOptions>(
      "lower-to-vulkan",
      "Lower the graph dialect to SPIR-V and host code, for model.so",
      buildLowerToVulkanPipeline);
}

FailureOr<Placement> xlakit::placeOnVulkan(ModuleOp module,
                                           const VulkanOptions &options) {
  PassManager passes(module.getContext());
  vulkan::addPlanning(passes, options);
  vulkan::addScheduling(passes, options);
  if (failed(passes.run(module)))
    return failure();
  return vulkan::getPlacement(module);
}

FailureOr<Placement> xlakit::offloadToVulkan(ModuleOp module,
                                             const VulkanOptions &options) {
  FailureOr<Placement> placement = placeOnVulkan(module, options);
  PassManager passes(module.getContext());
  vulkan::addGeneration(passes);
  if (failed(placement) || failed(passes.run(module)))
    return failure();
  return placement;
}
