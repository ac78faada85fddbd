//===- Passes.td - Passes over the cpu dialect -------------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_CPU_TRANSFORMS_PASSES_TD
#define XLAKIT_DIALECT_CPU_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def FusePass : Pass<"cpu-fuse", "func::FuncOp"> {
  let summary = "Internal: fuse elementwise ops into epilogues and each other";
  let description = [{
    Nothing is computed twice: an op is fused only into its one user, and only
    if that reads each of its elements once, or if it merely moves data.
  }];
}

def SplitReductionsPass : Pass<"cpu-split-reductions", "func::FuncOp"> {
  let summary = "Internal: reduce each row of an image, and then the rows' results";
  let description = [{
    Where a reduction has few results and runs over several dimensions, the first
    of those becomes parallel. Threads can then share it out as they did the op
    before. The order of the terms does not depend on the number of threads.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "linalg::LinalgDialect", "tensor::TensorDialect"
  ];
}

def WriteInPlacePass : Pass<"cpu-write-in-place", "func::FuncOp"> {
  let summary = "Internal: compute a padded or concatenated tensor where it goes";
  let description = [{
    An op whose only use is to be inserted into a new tensor gets that slice as
    its output, so that bufferization leaves no copy.
  }];
}

def ChainLayersPass : Pass<"cpu-chain-layers", "func::FuncOp"> {
  let summary = "Internal: run consecutive layers together, a row at a time";
  let description = [{
    Layers on buffers join a `cpu.chain` where the image between them has no other
    use, and the chain's weights and rows fit the cache.
  }];
  let options = [
    Option<"cacheBytes", "cache-bytes", "int64_t", "524288", "A core's L2 cache">
  ];
}

def OutlineKernelsPass : Pass<"cpu-outline-kernels", "ModuleOp"> {
  let summary = "Internal: move each op on buffers into a dispatched function";
  let description = [{
    Identical kernels share one function. Ops on a handful of elements, such as
    shape arithmetic, stay in the host code, unless there are very many.
  }];
  let options = [
    Option<"serial", "serial", "bool", "false",
           "The kernels will be plain loops, which can't be split">
  ];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "exec::ExecDialect",
    "memref::MemRefDialect", "scf::SCFDialect"
  ];
}

#endif // XLAKIT_DIALECT_CPU_TRANSFORMS_PASSES_TD
