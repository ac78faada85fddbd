//===- TFOps.td - The tf dialect ---------------------------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_TF_TFOPS_TD
#define XLAKIT_DIALECT_TF_TFOPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/RegionKindInterface.td"

def TF_Dialect : Dialect {
  let name = "tf";
  let cppNamespace = "::mlir::xlakit::tf";
  let summary = "A TensorFlow graph, node for node";
  let description = [{
    Only control flow has ops of its own. Any other node is a generic op named
    after its type, such as `"tf.Conv2D"`, with the node's attributes, so every
    graph imports. Values have no types yet: `--tf-to-graph` infers them.

    In a `tf.graph`, a node's operands are its inputs and then its control
    inputs, and its last result is its control output. A constant, and a variable
    that was restored, hold their elements in `value`.
  }];
  let useDefaultTypePrinterParser = 1;
}

def TF_Value : TypeDef<TF_Dialect, "Value"> {
  let mnemonic = "value";
  let summary = "a tensor, a list or a handle";
}

def TF_Control : TypeDef<TF_Dialect, "Control"> {
  let mnemonic = "control";
  let summary = "a control edge";
}

class TF_Op<string mnemonic, list<Trait> traits = []>
    : Op<TF_Dialect, mnemonic, traits>;

//===----------------------------------------------------------------------===//
// Graphs, and v1 control flow
//===----------------------------------------------------------------------===//

def TF_GraphOp : TF_Op<"graph", [SingleBlock, NoRegionArguments,
                                 RegionKindInterface, HasOnlyGraphRegion]> {
  let summary = "Nodes in any order, which may form cycles";
  let results = (outs Variadic<TF_Value>:$results);
  let regions = (region SizedRegion<1>:$nodes);
  let assemblyFormat = "(`->` type($results)^)? $nodes attr-dict";
  let hasRegionVerifier = 1;
}

def TF_FetchOp : TF_Op<"fetch", [Terminator, HasParent<"GraphOp">]> {
  let summary = "The graph's results, then the nodes that run for their effect";
  let arguments = (ins Variadic<AnyType>:$edges);
  let assemblyFormat = "attr-dict ($edges^ `:` type($edges))?";
}

// `inputs` is the number of data inputs, or -1 for one or more.
class TF_FlowOp<string mnemonic, string text, int inputs, dag outputs,
                dag attributes = (ins)>
    : TF_Op<mnemonic, [HasParent<"GraphOp">]> {
  let summary = text;
  let arguments = !con((ins Variadic<AnyType>:$edges), attributes);
  let results = !con(outputs, (outs TF_Control:$control));
  let assemblyFormat = "$edges attr-dict `:` type($edges)";
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return verifyInputCount(*this, }] # inputs # [{);
    }
  }];
}

def TF_SwitchOp : TF_FlowOp<"Switch",
    "Passes its first input to the output that its second one picks", 2,
    (outs TF_Value:$onFalse, TF_Value:$onTrue)>;
def TF_MergeOp : TF_FlowOp<"Merge", "Passes on the input that is alive", -1,
    (outs TF_Value:$output, TF_Value:$valueIndex)>;
def TF_EnterOp : TF_FlowOp<"Enter", "Takes a value into a loop", 1,
    (outs TF_Value:$output), (ins StrAttr:$frame_name)>;
def TF_ExitOp : TF_FlowOp<"Exit", "Takes a value out of a loop", 1,
    (outs TF_Value:$output)>;
def TF_NextIterationOp : TF_FlowOp<"NextIteration",
    "Takes a value to a loop's next trip", 1, (outs TF_Value:$output)>;
def TF_LoopCondOp : TF_FlowOp<"LoopCond", "Marks a loop's condition", 1,
    (outs TF_Value:$output)>;

//===----------------------------------------------------------------------===//
// Structured control flow
//===----------------------------------------------------------------------===//

def TF_IfOp : TF_Op<"if", [SingleBlock, NoRegionArguments]> {
  let summary = "As `graph.if`, with a condition of any type";
  let arguments = (ins AnyType:$condition);
  let results = (outs Variadic<TF_Value>:$results);
  let regions = (region SizedRegion<1>:$thenRegion, SizedRegion<1>:$elseRegion);
  let assemblyFormat = [{
    $condition `:` type($condition) (`->` type($results)^)? $thenRegion `else`
    $elseRegion attr-dict
  }];
  let hasRegionVerifier = 1;
}

def TF_WhileOp : TF_Op<"while", [SingleBlock]> {
  let summary = "As `graph.while`";
  let arguments = (ins Variadic<AnyType>:$inits);
  let results = (outs Variadic<TF_Value>:$results);
  let regions = (region SizedRegion<1>:$condRegion, SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    `(` $inits `)` `:` functional-type($inits, $results) $condRegion `do`
    $bodyRegion attr-dict
  }];
  let hasRegionVerifier = 1;
}

def TF_YieldOp : TF_Op<"yield", [Terminator, ParentOneOf<["IfOp", "WhileOp"]>]> {
  let summary = "Ends a region of `tf.if` or `tf.while`";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // XLAKIT_DIALECT_TF_TFOPS_TD
