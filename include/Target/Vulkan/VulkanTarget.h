//===- VulkanTarget.h - Running models on Vulkan GPUs -----------*- C++ -*-===//

#ifndef XLAKIT_TARGET_VULKAN_VULKANTARGET_H
#define XLAKIT_TARGET_VULKAN_VULKANTARGET_H

#include "Dialect/Vulkan/Placement.h"
#include "Target/CPU/CPUTarget.h"
#include "Target/Vulkan/VulkanOptions.h"

namespace mlir::xlakit {

/// The options of `--lower-to-vulkan`.
struct LowerToVulkanOptions : PassPipelineOptions<LowerToVulkanOptions> {
  Option<std::string> device{
      *this, "device",
      llvm::cl::desc("What the device has beyond Vulkan 1.1's guarantees")};
  Option<Precision> precision{
      *this, "precision", llvm::cl::desc("What is stored and multiplied"),
      llvm::cl::init(Precision::F32),
      llvm::cl::values(
          clEnumValN(Precision::F32, "f32", "The model's own types"),
          clEnumValN(Precision::F16, "f16", "float16 for float32"))};
  Option<std::string> tuning{*this, "tuning",
                             llvm::cl::desc("A file that 'xlakit tune' wrote")};
};

/// Adds the passes that take the graph dialect to host code in the LLVM
/// dialect, with the GPU's program as one of its constants.
void buildLowerToVulkanPipeline(OpPassManager &passes,
                                const LowerToVulkanOptions &options);

/// Registers `--lower-to-vulkan` and its steps.
void registerVulkanPasses();
/// Registers the dialects and interfaces that those go through.
void registerVulkanDialects(DialectRegistry &registry);

/// Finds where the ops of `module` would run. `module` is of no use afterwards.
FailureOr<Placement> placeOnVulkan(ModuleOp module,
                                   const VulkanOptions &options);

/// Compiles what can run on the GPU, and leaves in `module` the host's part,
/// for `compileForCPU`.
FailureOr<Placement> offloadToVulkan(ModuleOp module,
                                     const VulkanOptions &options);

} // namespace mlir::xlakit

#endif // XLAKIT_TARGET_VULKAN_VULKANTARGET_H
