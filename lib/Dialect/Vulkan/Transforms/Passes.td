//===- Passes.td - The steps of --lower-to-vulkan ----------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_PASSES_TD
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def DescribeDevicePass : Pass<"vulkan-describe-device", "ModuleOp"> {
  let summary = "Internal: say in the IR which GPU the module is for";
  let description = [{
    The module gets a `spirv.target_env`, and a `vulkan.limits` for what that has
    no place for. All other steps read those, and without them assume only what
    Vulkan 1.1 guarantees.
  }];
  let options = [
    Option<"device", "device", "std::string", "",
           "What the device has beyond Vulkan 1.1's guarantees">
  ];
  let dependentDialects = ["spirv::SPIRVDialect", "VulkanDialect"];
}

def PlacePass : Pass<"vulkan-place", "ModuleOp"> {
  let summary = "Internal: move the graph ops that a GPU can run into parts";
  let description = [{
    Each block gets as few parts as its dependences allow. A part becomes a
    function of a nested module, and a call to a declaration. What only parts
    use, loop carries included, stays on the device.
  }];
  let dependentDialects = ["func::FuncDialect", "VulkanDialect"];
}

def PackWeightsPass : Pass<"vulkan-pack-weights", "ModuleOp"> {
  let summary = "Internal: transpose weights so that threads read neighbors";
  let description = [{
    A constant input of a reduction gets the result's last dimension as its own
    last one.
  }];
  let dependentDialects = ["arith::ArithDialect"];
}

def FormKernelsPass : Pass<"vulkan-form-kernels", "ModuleOp"> {
  let summary = "Internal: fuse ops into kernels, and give those buffers";
  let description = [{
    An op joins a kernel that holds all its users, if they read each element
    once and at the same position. Views and widening conversions join every
    user. Kernels that don't depend on each other end up side by side, and share
    no buffer.
  }];
  let dependentDialects = [
    "memref::MemRefDialect", "tensor::TensorDialect", "VulkanDialect"
  ];
}

def JoinKernelsPass : Pass<"vulkan-join-kernels", "ModuleOp"> {
  let summary = "Internal: join kernels that can pass rows through shared memory";
  let description = [{
    A kernel joins the only one that reads its output, as a `vulkan.share`, if
    the result fits the device and is estimated to be faster. That makes one
    kernel of a softmax, of a normalization, of attention, or of a depthwise and
    a pointwise layer.
  }];
  let options = [
    Option<"willHalve", "will-halve", "bool", "false",
           "A product that stays alone will be able to use the matrix units">
  ];
  let dependentDialects = ["VulkanDialect"];
}

def HalvePrecisionPass : Pass<"vulkan-halve-precision", "ModuleOp"> {
  let summary = "Internal: store and multiply in float16";
  let description = [{
    The weights of products and the tensors between kernels become float16. So do
    both factors of a product that the device's matrix units could take. Sums, all
    other arithmetic, the results of plain reductions, and a part's inputs and
    outputs stay in float32. So does a product whose weights don't fit float16.
  }];
  let dependentDialects = ["arith::ArithDialect", "tensor::TensorDialect"];
}

def ChooseSchedulesPass : Pass<"vulkan-choose-schedules", "ModuleOp"> {
  let summary = "Internal: choose how threads share the work of each kernel";
  let description = [{
    Each kernel that has no `schedule` gets one, from its shapes and the device.
    A kernel whose schedule has `parts` becomes two.
    `--vulkan-generate-kernels` applies the rest.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "memref::MemRefDialect", "tensor::TensorDialect",
    "VulkanDialect"
  ];
}

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_PASSES_TD
