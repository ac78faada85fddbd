//===- Idioms.h - Source ops that take several graph ops --------*- C++ -*-===//
//
// TensorFlow and TFLite share these, with the same meaning. Each reports misuse
// through the builder.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_DIALECT_GRAPH_IDIOMS_H
#define XLAKIT_DIALECT_GRAPH_IDIOMS_H

#include "Dialect/Graph/GraphBuilder.h"

namespace mlir::xlakit::graph {

struct SliceMasks {
  uint32_t begin = 0, end = 0, ellipsis = 0, newAxis = 0, shrink = 0;
};

/// TensorFlow's StridedSlice, with its ellipsis and new axes.
Value buildStridedSlice(GraphBuilder &b, Value input, Value begin, Value end,
                        ArrayRef<int64_t> strides, SliceMasks masks);

/// Drops `axes`, or if there are none, all dimensions of size 1.
Value buildSqueeze(GraphBuilder &b, Value input, ArrayRef<int64_t> axes);

/// Cuts `input` along `axis` into `count` equal parts, or into parts of
/// `sizes`, of which one may be -1.
SmallVector<Value> buildSplit(GraphBuilder &b, Value input, int64_t axis,
                              int64_t count);
SmallVector<Value> buildSplit(GraphBuilder &b, Value input, int64_t axis,
                              Value sizes, int64_t count);
/// Returns the `count` slices along `axis`, without that dimension.
SmallVector<Value> buildUnstack(GraphBuilder &b, Value input, int64_t axis,
                                int64_t count);

/// The first Select: a vector condition chooses whole rows.
Value buildRowSelect(GraphBuilder &b, Value condition, Value onTrue,
                     Value onFalse);

Value buildSpaceToDepth(GraphBuilder &b, Value image, int64_t block);
Value buildDepthToSpace(GraphBuilder &b, Value image, int64_t block);

/// `block` has one entry for each spatial dimension, and `amounts` two.
Value buildSpaceToBatch(GraphBuilder &b, Value input, ArrayRef<int64_t> block,
                        Value amounts);
Value buildBatchToSpace(GraphBuilder &b, Value input, ArrayRef<int64_t> block,
                        Value amounts);
/// Extends `amounts`, of shape [spatial dimensions, 2], to all of `rank`.
Value buildSpatialPaddings(GraphBuilder &b, Value amounts, int64_t rank);
/// Removes what `graph.pad` would add.
Value buildCrop(GraphBuilder &b, Value input, Value paddings);

/// The values from `start` in steps of `step`, up to but without `limit`.
Value buildRange(GraphBuilder &b, Value start, Value limit, Value step);

/// Returns the values, and their positions as elements of type `index`.
SmallVector<Value> buildTopK(GraphBuilder &b, Value input, Value k, Type index);

/// A tensor of the shape and type of `like`, filled with `value`.
Value buildFullLike(GraphBuilder &b, Value like, double value);

} // namespace mlir::xlakit::graph

#endif // XLAKIT_DIALECT_GRAPH_IDIOMS_H
