//===- IndexingOps.td - Ops that pick elements by position -*- tablegen -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_INDEXINGOPS_TD
#define XLAKIT_DIALECT_GRAPH_INDEXINGOPS_TD

include "Dialect/Graph/GraphInterfaces.td"

class Graph_IndexingOp<string mnemonic>
    : Graph_TensorOp<mnemonic, [AllElementTypesMatch<["input", "result"]>]> {
  let results = (outs Graph_Tensor:$result);
}

class Graph_SliceBase<string mnemonic> : Graph_IndexingOp<mnemonic> {
  let extraClassDeclaration = [{
    /// Returns what is taken from each dimension of the input.
    ::llvm::SmallVector<Span> getSpans(ShapeContext &context);
  }];
  let hasFolder = 1;
}

def Graph_SliceOp : Graph_SliceBase<"slice"> {
  let summary = "Takes `size[i]` elements from `begin[i]`, or with -1 the rest";
  let arguments = (ins Graph_Tensor:$input, Graph_IndexVector:$begin,
                       Graph_IndexVector:$size);
  let assemblyFormat = "operands" # signature;
}

def Graph_StridedSliceOp : Graph_SliceBase<"strided_slice"> {
  let summary = "Python's `input[begin:end:strides, ...]`";
  let description = [{
    Negative positions count from the end, bounds are clamped, and dimensions
    past the last stride are taken whole. Bit `i` of `begin_mask` or `end_mask`
    leaves that bound out. Bit `i` of `shrink_mask` takes only the element
    `begin[i]`, and drops the dimension.
  }];
  let arguments = (ins Graph_Tensor:$input, Graph_IndexVector:$begin,
                       Graph_IndexVector:$end, DenseI64ArrayAttr:$strides,
                       DefaultValuedAttr<I64Attr, "0">:$beginMask,
                       DefaultValuedAttr<I64Attr, "0">:$endMask,
                       DefaultValuedAttr<I64Attr, "0">:$shrinkMask);
  let assemblyFormat = [{
    operands `strides` $strides (`begin_mask` $beginMask^)?
    (`end_mask` $endMask^)? (`shrink_mask` $shrinkMask^)?
  }] # signature;
}

def Graph_GatherOp : Graph_IndexingOp<"gather"> {
  let summary = "Replaces dimension `axis` by the slices that `indices` name";
  let description = [{
    The first `batch_dims` dimensions are common to `input` and `indices`. An
    index outside the dimension is an error at run time.
  }];
  let arguments = (ins Graph_Tensor:$input, Graph_IndexTensor:$indices,
                       Graph_Axis:$axis,
                       DefaultValuedAttr<Graph_Axis, "0">:$batchDims);
  let assemblyFormat =
      "operands `axis` $axis (`batch_dims` $batchDims^)?" # signature;
}

#endif // XLAKIT_DIALECT_GRAPH_INDEXINGOPS_TD
