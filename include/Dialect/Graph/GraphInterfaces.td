//===- GraphInterfaces.td - What graph ops have in common --*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_GRAPHINTERFACES_TD
#define XLAKIT_DIALECT_GRAPH_GRAPHINTERFACES_TD

include "Dialect/Graph/GraphBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Graph_ShapeFunction : OpInterface<"ShapeFunction"> {
  let cppNamespace = "::mlir::xlakit::graph";
  let description = [{
    The one definition of an op's result shape and of what it requires of its
    operands. The verifier and the builders evaluate it on types. The lowerings
    evaluate it on run-time sizes, where each requirement becomes a check.
  }];
  let methods = [
    InterfaceMethod<"Returns the shape that every result has.",
      "::mlir::xlakit::graph::Shape", "inferShape",
      (ins "::mlir::xlakit::graph::ShapeContext &":$context)>
  ];
  let verify = [{ return ::mlir::xlakit::graph::detail::verifyShape($_op); }];
}

class Graph_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::mlir::xlakit::graph::trait";
}

// Each result element depends on the operands' elements at its own position,
// after NumPy's broadcasting.
def Graph_Broadcasting : Graph_Trait<"Broadcasting">;

// All of `names` have one element type, except that each quantized one may have
// its own scale.
class Graph_SameElementKind<list<string> names> : PredOpTrait<
    !interleave(names, ", ") # " have the same element type",
    CPred<"::mlir::xlakit::graph::detail::haveSameElementKind({" #
          !interleave(!foreach(name, names, "$" # name), ", ") # "})">>;

class Graph_Op<string mnemonic, list<Trait> traits = []>
    : Op<Graph_Dialect, mnemonic, traits>;

// An op that computes tensors from tensors. It is not speculatable, since its
// requirements may hold only on the path that reaches it.
class Graph_TensorOp<string mnemonic, list<Trait> traits = []>
    : Graph_Op<mnemonic, traits # [MemoryEffects<[]>,
          DeclareOpInterfaceMethods<Graph_ShapeFunction>]> {
  string signature = " attr-dict `:` functional-type(operands, results)";
}

#endif // XLAKIT_DIALECT_GRAPH_GRAPHINTERFACES_TD
