//===- CPU.td - Register-tiled kernels ---------------------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_CPU_CPU_TD
#define XLAKIT_DIALECT_CPU_CPU_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def CPU_Dialect : Dialect {
  let name = "cpu";
  let cppNamespace = "::mlir::xlakit::cpu";
  let summary = "Layers with packed weights, a chosen tile, and an epilogue";
  let description = [{
    Internal: it exists only in the middle of `--lower-to-cpu`, and may change.
    Like linalg ops, these work on tensors and then on buffers.
  }];
}

def CPU_KernelOp : OpInterface<"KernelOp", [DestinationStyleOpInterface]> {
  let cppNamespace = "::mlir::xlakit::cpu";
  let description = [{
    Each sum passes through the epilogue on its way to the output, while it is
    still in a register. The epilogue gets the sum, then one element of each of
    the extras, chosen by that extra's map from the output's indices.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::Value", "getInput">,
    InterfaceMethod<"", "::mlir::Value", "getOutput">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getExtrasMutable">,
    InterfaceMethod<"", "::mlir::ArrayAttr", "getMaps">,
    InterfaceMethod<"", "void", "setMapsAttr", (ins "::mlir::ArrayAttr":$maps)>,
    InterfaceMethod<"", "::mlir::Region &", "getEpilogue">,
    InterfaceMethod<"Returns the number of products in each sum.", "int64_t",
                    "getDepth">
  ];
  let verify = [{ return ::mlir::xlakit::cpu::verifyEpilogue($_op); }];
}

class CPU_Kernel<string mnemonic, dag attributes>
    : Op<CPU_Dialect, mnemonic,
         [DestinationStyleOpInterface, CPU_KernelOp, SingleBlock,
          DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = !con((ins AnyShaped:$input, AnyShaped:$weights, AnyShaped:$bias,
                            Variadic<AnyShaped>:$extras, AnyShaped:$output,
                            AffineMapArrayAttr:$maps, DenseI64ArrayAttr:$window,
                            DenseI64ArrayAttr:$strides,
                            DenseI64ArrayAttr:$dilations, I64Attr:$lanes),
                       attributes);
  let results = (outs Optional<AnyRankedTensor>:$result);
  let regions = (region SizedRegion<1>:$epilogue);
  let assemblyFormat = [{
    operands attr-dict `:` functional-type(operands, results) $epilogue
  }];
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getOutputMutable(); }
    int64_t getDepth();
  }];
}

def CPU_GemmOp : CPU_Kernel<"gemm",
    (ins I64Attr:$channels, I64Attr:$rows, I64Attr:$vectors, I64Attr:$group)> {
  let summary = "A dense layer, or with a window a convolution with no padding";
  let description = [{
    Each position in the output's leading dimensions is a row. A tile is `rows`
    rows by a block of `vectors * lanes` output channels. The weights are
    [block][window][`channels`][block's channels], where the last block is padded
    to whole vectors, as is the bias. All rows go through `group` blocks, which
    fit the cache, before the next group starts.
  }];
}

def CPU_DepthwiseOp : CPU_Kernel<"depthwise",
    (ins DenseI64ArrayAttr:$padding, I64Attr:$columns)> {
  let summary = "A depthwise convolution, with `padding` above and to the left";
  let description = [{
    A tile is up to `columns` pixels of a row by one vector of channels. The
    weights are [vector][window][lanes]. Taps outside the image are left out.
  }];
}

def CPU_YieldOp : Op<CPU_Dialect, "yield",
    [Pure, ReturnLike, Terminator, ParentOneOf<["GemmOp", "DepthwiseOp"]>]> {
  let summary = "Gives the value that an epilogue stores";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

#endif // XLAKIT_DIALECT_CPU_CPU_TD
