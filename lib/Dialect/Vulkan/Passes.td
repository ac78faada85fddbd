//===- Passes.td - The steps of --lower-to-vulkan ----------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_PASSES_TD
#define XLAKIT_DIALECT_VULKAN_PASSES_TD

include "mlir/Pass/PassBase.td"

class DeviceOption : Option<"device", "device", "std::string", "",
                            "What the device has beyond Vulkan 1.1's guarantees">;

def PlacePass : Pass<"vulkan-place", "ModuleOp"> {
  let summary = "Internal: move the graph ops that a GPU can run into parts";
  let description = [{
    Each block gets as few parts as its dependences allow. A part becomes a
    function of a nested module, and a call to a declaration. What only parts
    use, loop carries included, stays on the device.
  }];
  let options = [DeviceOption<>];
  let dependentDialects = ["func::FuncDialect", "VulkanDialect"];
}

def FromGraphPass : Pass<"vulkan-from-graph", "ModuleOp"> {
  let summary = "Internal: as --graph-to-linalg, in forms that suit a GPU";
  let description = [{
    Quantized ops scale in float32, and ops that the reference runs as loops
    become parallel. Each `cf.assert` becomes a `vulkan.check` in the op that
    passes on the checked elements.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "graph::GraphDialect",
    "linalg::LinalgDialect", "math::MathDialect", "tensor::TensorDialect",
    "VulkanDialect"
  ];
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

def GenerateKernelsPass : Pass<"vulkan-generate-kernels", "ModuleOp"> {
  let summary = "Internal: expand each kernel into a gpu.func";
  let description = [{
    Runs after `--exec-plan-arena`. Each distinct kernel gets a module of its
    own. Its buffers are arrays of 32-bit words, or of vectors of four.
  }];
  let options = [DeviceOption<>];
  let dependentDialects = [
    "arith::ArithDialect", "gpu::GPUDialect", "memref::MemRefDialect",
    "scf::SCFDialect", "spirv::SPIRVDialect", "vector::VectorDialect"
  ];
}

def LegalizeScalarsPass : Pass<"vulkan-legalize-scalars", "ModuleOp"> {
  let summary = "Internal: leave only arithmetic that the device does right";
  let description = [{
    Narrow integers compute in 32 bits, and so do 64-bit ones, in pairs, unless
    the device has them. Functions that Vulkan lacks, or lets be imprecise,
    become polynomials. Float arithmetic that may not be reordered says so.
  }];
  let options = [DeviceOption<>];
  let dependentDialects = [
    "arith::ArithDialect", "math::MathDialect", "spirv::SPIRVDialect",
    "vector::VectorDialect"
  ];
}

def SerializePass : Pass<"vulkan-serialize", "ModuleOp"> {
  let summary = "Internal: replace the GPU's module by the runtime's program";
  let description = [{
    A command gets a barrier only if it touches what an earlier one writes, or
    writes what an earlier one reads.
  }];
  let dependentDialects = ["LLVM::LLVMDialect"];
}

#endif // XLAKIT_DIALECT_VULKAN_PASSES_TD
