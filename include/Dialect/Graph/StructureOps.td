//===- StructureOps.td - Constants and control flow --------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_STRUCTUREOPS_TD
#define XLAKIT_DIALECT_GRAPH_STRUCTUREOPS_TD

include "Dialect/Graph/GraphInterfaces.td"

def Graph_ConstantOp : Graph_Op<"constant", [Pure, ConstantLike]> {
  let summary = "A tensor known at compile time";
  let description = [{
    `value` holds the elements as they are stored: signless integers for
    unsigned and quantized types. Small values are inline; weights are resource
    blobs, which are never uniqued or copied.

    ```mlir
    %0 = graph.constant dense<[1, 2]> : tensor<2xi32>
    %1 = graph.constant dense<3> : tensor<2xi8> as tensor<2xui8>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Graph_Tensor:$result);
  let assemblyFormat = "attr-dict custom<StoredValue>($value, type($result))";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Graph_IfOp : Graph_Op<"if",
    [RecursiveMemoryEffects, SingleBlock, NoRegionArguments]> {
  let summary = "Runs one of two regions";
  let description = [{
    A result's dimension is dynamic where the branches may disagree.

    ```mlir
    %0 = graph.if %p -> tensor<?xf32> {
      graph.yield %a : tensor<2xf32>
    } else {
      graph.yield %b : tensor<3xf32>
    }
    ```
  }];
  let arguments = (ins Graph_Predicate:$condition);
  let results = (outs Variadic<Graph_Value>:$results);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition (`->` type($results)^)? attr-dict-with-keyword
    $thenRegion `else` $elseRegion
  }];
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Graph_WhileOp : Graph_Op<"while", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Runs a region for as long as a condition holds";
  let description = [{
    Both regions take the carries, whose types are the result types. The first
    yields the condition, and the second the next carries. A carry's dimension
    is dynamic where its first and next values may disagree.

    ```mlir
    %0 = graph.while(%a) : (tensor<1xf32>) -> tensor<?xf32> {
    ^bb0(%x: tensor<?xf32>):
      ...
      graph.yield %more : tensor<i1>
    } do {
    ^bb0(%x: tensor<?xf32>):
      ...
      graph.yield %longer : tensor<?xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Graph_Value>:$inits);
  let results = (outs Variadic<Graph_Value>:$results);
  let regions = (region SizedRegion<1>:$condRegion, SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    `(` $inits `)` `:` functional-type($inits, $results) attr-dict-with-keyword
    $condRegion `do` $bodyRegion
  }];
  let hasCanonicalizeMethod = 1;
  let hasRegionVerifier = 1;
}

def Graph_YieldOp : Graph_Op<"yield",
    [Pure, Terminator, ParentOneOf<["IfOp", "WhileOp"]>]> {
  let summary = "Ends a region of `graph.if` or `graph.while`";
  let arguments = (ins Variadic<Graph_Value>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Graph_AssertOp : Graph_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Ends the run with `message` unless the condition holds";
  let arguments = (ins Graph_Predicate:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Graph_CustomOp : Graph_Op<"custom",
    [MemoryEffects<[]>, AttrSizedOperandSegments]> {
  let summary = "An op whose kernel the user supplies";
  let description = [{
    `parameters` are the source node's attributes. `options` are a `.tflite`'s
    own bytes for them, which export writes back. `coreTypes` are the cores, such
    as "DSP", that its declaration has kernels for.

    `shapes` is empty, or has the shape of each result. Without it, the kernel
    library's shape function gives a dynamic result its size at run time.

    ```mlir
    %0 = graph.custom "Scale"(%x) parameters {factor = 3 : i64}
        : (tensor<4xi32>) -> tensor<4xi32>
    ```
  }];
  let arguments = (ins StrAttr:$kernel, Variadic<Graph_Tensor>:$inputs,
                       Variadic<Graph_IndexVector>:$shapes,
                       OptionalAttr<DictionaryAttr>:$parameters,
                       OptionalAttr<ElementsAttr>:$options,
                       OptionalAttr<StrArrayAttr>:$coreTypes);
  let results = (outs Variadic<Graph_Tensor>:$results);
  let assemblyFormat = [{
    $kernel `(` $inputs `)` (`shapes` `(` $shapes^ `)`)?
    (`parameters` $parameters^)? attr-dict-with-keyword `:`
    functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

#endif // XLAKIT_DIALECT_GRAPH_STRUCTUREOPS_TD
