//===- AccelOps.td - A model split for an accelerator ------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_ACCEL_ACCELOPS_TD
#define XLAKIT_DIALECT_ACCEL_ACCELOPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Accel_Dialect : Dialect {
  let name = "accel";
  let cppNamespace = "::mlir::xlakit::accel";
  let summary = "The parts of a model that a fixed-function accelerator takes";
  let description = [{
    It says where `graph` ops run, and has no arithmetic of its own. An op that
    stays on the host says why in `accel.refusal`.
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kRefusalAttr = "accel.refusal";
  }];
}

def Accel_RefusalAttr : AttrDef<Accel_Dialect, "Refusal"> {
  let mnemonic = "refusal";
  let summary = "The rule that keeps an op off the accelerator";
  let description = [{ `message` says the other three in a sentence. }];
  let parameters = (ins StringRefParameter<>:$rule, StringRefParameter<>:$limit,
                        StringRefParameter<>:$actual,
                        StringRefParameter<>:$message);
  let assemblyFormat = "`<` struct(params) `>`";
  let builders = [AttrBuilder<(ins "const ::llvm::Twine &":$rule,
      "const ::llvm::Twine &":$limit, "const ::llvm::Twine &":$actual,
      "const ::llvm::Twine &":$message), [{
    return $_get($_ctxt, rule.str(), limit.str(), actual.str(), message.str());
  }]>];
  let skipDefaultBuilders = 1;
}

def Accel_PartitionOp : Op<Accel_Dialect, "partition",
    [IsolatedFromAbove, RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Ops that run on `target` in one call";
  let description = [{
    The operands and results are all that crosses the boundary: the region has
    its own constants. It means the same as its ops would in its place.

    ```mlir
    %0 = accel.partition "tidl"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
    ^bb0(%input: tensor<4xf32>):
      %1 = graph.logistic %input : tensor<4xf32>
      accel.yield %1 : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins StrAttr:$target, Variadic<AnyStaticShapeTensor>:$inputs);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    $target `(` $inputs `)` `:` functional-type($inputs, $results)
    attr-dict-with-keyword $bodyRegion
  }];
  let hasRegionVerifier = 1;
}

def Accel_YieldOp : Op<Accel_Dialect, "yield",
    [Pure, Terminator, HasParent<"PartitionOp">]> {
  let summary = "Gives a partition its results";
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // XLAKIT_DIALECT_ACCEL_ACCELOPS_TD
