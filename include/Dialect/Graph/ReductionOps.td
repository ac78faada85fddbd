//===- ReductionOps.td - Ops that combine along an axis ----*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_REDUCTIONOPS_TD
#define XLAKIT_DIALECT_GRAPH_REDUCTIONOPS_TD

include "Dialect/Graph/GraphInterfaces.td"

def Graph_ReduceOp : Graph_TensorOp<"reduce",
    [Graph_SameElementKind<["input", "result"]>]> {
  let summary = "Combines the values along `axes`";
  let description = [{
    `axes` increase strictly. Of booleans, `min` is "all" and `max` is "any".

    ```mlir
    %0 = graph.reduce mean %x axes [1, 2] keep_dims
        : (tensor<1x7x7x8xf32>) -> tensor<1x1x1x8xf32>
    ```
  }];
  let arguments = (ins Graph_ReduceKind:$kind, Graph_Tensor:$input,
                       Graph_Axes:$axes, UnitAttr:$keepDims);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat =
      "$kind $input `axes` $axes (`keep_dims` $keepDims^)?" # signature;
  let hasFolder = 1;
  let hasVerifier = 1;
}

class Graph_ArgReduceOp<string mnemonic, string text>
    : Graph_TensorOp<mnemonic> {
  let summary = text;
  let arguments = (ins Graph_Tensor:$input, Graph_Axis:$axis);
  let results = (outs Graph_IndexTensor:$result);
  let assemblyFormat = "$input `axis` $axis" # signature;
}

def Graph_ArgMaxOp : Graph_ArgReduceOp<"arg_max",
    "The position of the first maximum along `axis`">;
def Graph_ArgMinOp : Graph_ArgReduceOp<"arg_min",
    "The position of the first minimum along `axis`">;

#endif // XLAKIT_DIALECT_GRAPH_REDUCTIONOPS_TD
