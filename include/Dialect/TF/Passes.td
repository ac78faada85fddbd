//===- Passes.td - Passes within the tf dialect ------------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_TF_PASSES_TD
#define XLAKIT_DIALECT_TF_PASSES_TD

include "mlir/Pass/PassBase.td"

def PrunePass : Pass<"tf-prune", "ModuleOp"> {
  let summary = "Remove the nodes that no result depends on";
  let description = [{
    In a `tf.graph`, control edges count. Outside one, an op stays if its result
    is used, or if it checks, changes state or calls. An Assert keeps only the
    constant text of its data, as `message`.
  }];
}

def StructurePass : Pass<"tf-structure", "ModuleOp"> {
  let summary = "Order each graph, and turn v1 control flow into regions";
  let description = [{
    Switch and Merge become `tf.if`, and frames become `tf.while`. They are found
    by their edges and frame names, never by node names. A branch that a constant
    rules out is dropped. Where a value is used that may be dead, an Assert takes
    the place of TensorFlow's own error.
  }];
}

def InlineFunctionsPass : Pass<"tf-inline-functions", "ModuleOp"> {
  let summary = "Inline calls, and turn If, Case and While into regions";
  let description = [{ Runs after `--tf-structure`. Recursion is an error. }];
}

#endif // XLAKIT_DIALECT_TF_PASSES_TD
