//===- Passes.td - The last step for a GPU -----------------*- tablegen -*-===//

#ifndef XLAKIT_TARGET_VULKAN_PASSES_TD
#define XLAKIT_TARGET_VULKAN_PASSES_TD

include "mlir/Pass/PassBase.td"

def ApplyTuningPass : Pass<"vulkan-apply-tuning", "ModuleOp"> {
  let summary = "Internal: give kernels the schedules of a tuning file";
  let description = [{
    A kernel that has no schedule gets the file's, if the compiler lists that
    one for it. `--vulkan-choose-schedules` then sees to the others. One
    diagnostic says how many are tuned: a remark for all, and else a warning.
  }];
  let options = [
    Option<"file", "tuning", "std::string", "", "A file that 'xlakit tune' wrote">
  ];
  let dependentDialects = ["VulkanDialect"];
}

def SerializePass : Pass<"vulkan-serialize", "ModuleOp"> {
  let summary = "Internal: replace the GPU's module by the runtime's program";
  let description = [{
    A command gets a barrier only if it touches what an earlier one writes, or
    writes what an earlier one reads.
  }];
}

#endif // XLAKIT_TARGET_VULKAN_PASSES_TD
