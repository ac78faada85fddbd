//===- Passes.td - Passes over the graph dialect -----------*- tablegen -*-===//

#ifndef XLAKIT_TRANSFORMS_PASSES_TD
#define XLAKIT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

def DecomposePass : Pass<"graph-decompose"> {
  let summary = "Rewrite composite ops as simpler ones";
  let description = [{
    Softmax stays whole for exporters and NPUs, which recognise it. This pass
    expands it for the back ends that generate code. It also dequantizes the
    weights of a layer whose activations are floats.
  }];
  let dependentDialects = ["graph::GraphDialect"];
}

def FoldConstantsPass : Pass<"fold-constants"> {
  let summary = "Compute the ops whose operands are constants, within a budget";
  let description = [{
    Canonicalization folds small constants. This pass folds weights too, unless
    that would make the model much larger.
  }];
  let options = [
    Option<"maxGrowth", "max-growth", "int64_t", "1",
           "How many times larger than its operands a result may be">
  ];
  let dependentDialects = ["graph::GraphDialect"];
}

#endif // XLAKIT_TRANSFORMS_PASSES_TD
