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
    "tensor::TensorDialect"
  ];
}

#endif // XLAKIT_CONVERSION_PASSES_TD
