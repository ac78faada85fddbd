//===- Passes.td - Passes between dialects -----------------*- tablegen -*-===//

#ifndef XLAKIT_CONVERSION_PASSES_TD
#define XLAKIT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def GraphToLinalgPass : Pass<"graph-to-linalg", "ModuleOp"> {
  let summary = "Lower the graph dialect to linalg, tensor and scf";
  let description = [{
    This is the definition of each op's values, and what `-O0` runs. Elements
    become their storage types, so a boolean is an `i8`. What an op requires of
    dynamic sizes and of its data becomes a `cf.assert` at the op's location.
    All ops that have no lowering are listed in one error.
  }];
  let dependentDialects = [
    "arith::ArithDialect", "cf::ControlFlowDialect", "graph::GraphDialect",
    "linalg::LinalgDialect", "math::MathDialect", "scf::SCFDialect",
    "tensor::TensorDialect", "bufferization::BufferizationDialect",
    "exec::ExecDialect", "memref::MemRefDialect"
  ];
}

def TFToGraphPass : Pass<"tf-to-graph", "ModuleOp"> {
  let summary = "Convert structured tf ops to the graph dialect";
  let description = [{
    Runs after `--tf-structure` and `--tf-inline-functions`. It infers each type
    on the way. Variables become their restored values, and TensorArrays and
    TensorLists become `!graph.list`. The unsupported ops that a result depends
    on are listed in one error.
  }];
  let dependentDialects = ["graph::GraphDialect"];
}

def TFFunctionalizePass : Pass<"tf-functionalize", "ModuleOp"> {
  let summary = "Take the tf dialect to the graph dialect, refined";
  let description = [{
    Runs `--tf-prune`, `--tf-structure`, `--tf-inline-functions`, `--tf-prune`,
    `--tf-to-graph`, `--refine-shapes`, `--fold-constants` and
    `--graph-fuse-layers`. A module with no tf ops stays as it is.
  }];
  let dependentDialects = ["graph::GraphDialect"];
}

#endif // XLAKIT_CONVERSION_PASSES_TD
