//===- Vulkan.td - The GPU's buffers and commands ----------*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_IR_VULKAN_TD
#define XLAKIT_DIALECT_VULKAN_IR_VULKAN_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Vulkan_Dialect : Dialect {
  let name = "vulkan";
  let cppNamespace = "::mlir::xlakit::vulkan";
  let summary = "What a model's parts do on the GPU";
  let description = [{
    Internal: it exists only in the middle of `--lower-to-vulkan`, and may
    change. The GPU's side of a model is a nested module, with a function for
    each part that the host calls.
  }];
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    /// On the outer module: how many ops run where, and why.
    static constexpr ::llvm::StringLiteral kPlacementAttr = "vulkan.placement";
    /// Beside `spirv.target_env`: the numbers of a device that it lacks.
    static constexpr ::llvm::StringLiteral kLimitsAttr = "vulkan.limits";
    /// On an argument or result of a part that the host does not pass: its
    /// offset in the memory that lasts between parts.
    static constexpr ::llvm::StringLiteral kResidentAttr = "vulkan.resident";
    /// On a part: the message and the location of each check.
    static constexpr ::llvm::StringLiteral kChecksAttr = "vulkan.checks";
    /// On a kernel's module: the bindings that it only reads.
    static constexpr ::llvm::StringLiteral kReadOnlyAttr = "vulkan.read_only";
    /// On a kernel's module: the size that its subgroups must have, if any.
    static constexpr ::llvm::StringLiteral kSubgroupSizeAttr = "vulkan.subgroup_size";
  }];
}

class Vulkan_Op<string mnemonic, list<Trait> traits = []>
    : Op<Vulkan_Dialect, mnemonic, traits>;

def Vulkan_Bytes : MemRefRankOf<[I8], [1]>;

def Vulkan_Memory : I32EnumAttr<"Memory", "where a buffer lies", [
    I32EnumAttrCase<"Weights", 0, "weights">,
    I32EnumAttrCase<"Resident", 1, "resident">,
    I32EnumAttrCase<"Input", 2, "input">,
    I32EnumAttrCase<"Output", 3, "output">,
    I32EnumAttrCase<"Status", 4, "status">]> {
  let cppNamespace = "::mlir::xlakit::vulkan";
}

def Vulkan_ScheduleAttr : AttrDef<Vulkan_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How threads share a kernel's work";
  let description = [{
    `Schedule` describes each parameter. For example, this gives each thread 8
    rows by 4 columns of a product:

    ```mlir
    #vulkan.schedule<rows = 256, columns = 256, height = 8, width = 4, block_width = 64>
    ```
  }];
  let parameters = (ins
    DefaultValuedParameter<"int64_t", "1">:$batches,
    DefaultValuedParameter<"int64_t", "1">:$rows,
    "int64_t":$columns,
    DefaultValuedParameter<"int64_t", "1">:$height,
    DefaultValuedParameter<"int64_t", "1">:$width,
    DefaultValuedParameter<"int64_t", "1">:$block_height,
    DefaultValuedParameter<"int64_t", "1">:$block_width,
    DefaultValuedParameter<"int64_t", "1">:$splits,
    DefaultValuedParameter<"bool", "false">:$splits_are_neighbors,
    DefaultValuedParameter<"int64_t", "1">:$steps,
    DefaultValuedParameter<"bool", "false">:$staged,
    DefaultValuedParameter<"bool", "false">:$matrices,
    DefaultValuedParameter<"int64_t", "1">:$parts);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static ScheduleAttr get(::mlir::MLIRContext *context, const Schedule &schedule);
    Schedule getValue() const;
  }];
}

def Vulkan_BufferOp : Vulkan_Op<"buffer"> {
  let summary = "A buffer at a fixed offset";
  let description = [{
    Weights have a `value`. Inputs and outputs, in the order of the call, and
    the status share the staging buffer. Any other buffer is a `memref.alloc`.
  }];
  let arguments = (ins Vulkan_Memory:$memory, I64Attr:$offset,
                       OptionalAttr<ElementsAttr>:$value);
  let results = (outs Vulkan_Bytes:$result);
  let assemblyFormat =
      "$memory $offset (`(` $value^ `)`)? attr-dict `:` type($result)";
}

def Vulkan_CopyOp : Vulkan_Op<"copy"> {
  let summary = "Copies as many bytes as both buffers have";
  let arguments = (ins Vulkan_Bytes:$source, Vulkan_Bytes:$target);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
}

def Vulkan_KernelOp : Vulkan_Op<"kernel",
    [IsolatedFromAbove, SingleBlock, AttrSizedOperandSegments]> {
  let summary = "Computes one tensor in one dispatch";
  let description = [{
    The body gets `inputs` as tensors, and defines the output in `linalg` and
    `tensor` ops, none of whose results reach memory. Each `vulkan.share` ends a
    phase, as does the output, and a phase has at most one reduction. `status`
    is there if the body has a check.

    The inputs and the output have static shapes. Between them, a slice or a
    reshape may have sizes that the body computes, and so may the loops that are
    reduced.
  }];
  let arguments = (ins Variadic<Vulkan_Bytes>:$inputs, Vulkan_Bytes:$output,
                       Optional<Vulkan_Bytes>:$status,
                       OptionalAttr<Vulkan_ScheduleAttr>:$schedule);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `(` $inputs `)` `->` $output (`status` $status^ `:` type($status))?
    attr-dict `:` functional-type($inputs, $output) $region
  }];
  let extraClassDeclaration = [{
    /// Returns the tensor that the body yields.
    ::mlir::Value getYielded() { return getBody()->back().getOperand(0); }
  }];
  let hasRegionVerifier = 1;
}

def Vulkan_ShareOp : Vulkan_Op<"share",
    [Pure, AllTypesMatch<["value", "result"]>, HasParent<"KernelOp">]> {
  let summary = "Keeps a workgroup's rows of a tensor in shared memory";
  let description = [{
    This promises that, if the tensor and the kernel's output are each cut into
    `rows` equal pieces, a piece of the output needs only the same piece of the
    tensor. A workgroup computes the pieces that its block needs, by `schedule`,
    and waits for them before it goes on.
  }];
  let arguments = (ins AnyStaticShapeTensor:$value,
                       ConfinedAttr<I64Attr, [IntPositive]>:$rows,
                       OptionalAttr<Vulkan_ScheduleAttr>:$schedule);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$value `rows` $rows attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Vulkan_WordsOp : Vulkan_Op<"words", [Pure]> {
  let summary = "Sees each four neighboring bytes as a word";
  let description = [{
    The first byte is the lowest. Where the bytes are in memory, that is one load.
  }];
  let arguments = (ins StaticShapeTensorOf<[I8]>:$bytes);
  let results = (outs StaticShapeTensorOf<[I32]>:$result);
  let assemblyFormat = "$bytes attr-dict `:` type($bytes) `to` type($result)";
  let hasVerifier = 1;
}

def Vulkan_YieldOp : Vulkan_Op<"yield",
    [Pure, Terminator, HasParent<"KernelOp">]> {
  let summary = "Ends a kernel with its output";
  let arguments = (ins AnyStaticShapeTensor:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def Vulkan_CheckOp : Vulkan_Op<"check", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the run, once its part has ended, unless a condition holds";
  let description = [{
    `number` is a position in the part's `vulkan.checks`. The lowest one that
    failed is reported.
  }];
  let arguments = (ins I1:$condition, I32Attr:$number);
  let assemblyFormat = "$condition `,` $number attr-dict";
}

def Vulkan_DispatchOp : Vulkan_Op<"dispatch"> {
  let summary = "Runs the code of a kernel";
  let description = [{
    `kernel` is the module that holds the code. Each operand lies in the binding
    that `bindings` gives for it, and all from `writtenFrom` on are written.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, StrAttr:$kind,
                       DenseI64ArrayAttr:$workgroups,
                       Variadic<Vulkan_Bytes>:$buffers,
                       DenseI64ArrayAttr:$bindings, I64Attr:$writtenFrom,
                       I64Attr:$flops);
  let assemblyFormat = [{
    $kind $kernel $workgroups `(` $buffers `)` `bindings` $bindings
    `written_from` $writtenFrom `flops` $flops attr-dict `:` type($buffers)
  }];
  let hasVerifier = 1;
}

#endif // XLAKIT_DIALECT_VULKAN_IR_VULKAN_TD
