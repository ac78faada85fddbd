//===- InternalPasses.td - Steps of --lower-to-cpu ---------*- tablegen -*-===//

#ifndef XLAKIT_CONVERSION_INTERNALPASSES_TD
#define XLAKIT_CONVERSION_INTERNALPASSES_TD

include "mlir/Pass/PassBase.td"

def GraphToCPUPass : Pass<"cpu-from-graph", "ModuleOp"> {
  let summary = "Internal: as --graph-to-linalg, with tiled kernels for layers";
  let description = [{
    A float32 or 8-bit convolution or dense layer with constant weights becomes
    ops of the cpu dialect. Its tile comes from its shape and the options, and
    its weights are packed for that tile. 8-bit results are scaled in floats.
  }];
  let options = [
    Option<"vectorBytes", "vector-bytes", "int64_t", "32", "Bytes in a register">,
    Option<"registers", "registers", "int64_t", "16", "Vector registers">,
    Option<"cacheBytes", "cache-bytes", "int64_t", "524288", "A core's L2 cache">,
    Option<"dot", "dot", "std::string", [{"plain"}],
           "For integer products: plain, pmaddwd, vpdpbusd or sdot">
  ];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "cpu::CPUDialect",
    "linalg::LinalgDialect", "math::MathDialect", "scf::SCFDialect",
    "tensor::TensorDialect", "bufferization::BufferizationDialect",
    "exec::ExecDialect", "memref::MemRefDialect"
  ];
}

def ExecToLLVMPass : Pass<"exec-to-llvm", "ModuleOp"> {
  let summary = "Internal: implement host code on the runtime's ABI";
  let description = [{
    Lowers the exec dialect, allocations and `cf.assert` to calls through the
    context, and returns from the entry point when one fails. Control flow must
    already be branches. Upstream's conversions do the rest.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "LLVM::LLVMDialect"
  ];
}

#endif // XLAKIT_CONVERSION_INTERNALPASSES_TD
