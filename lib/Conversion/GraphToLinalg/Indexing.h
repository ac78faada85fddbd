//===- Indexing.h - The steps of a scatter ----------------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOLINALG_INDEXING_H
#define XLAKIT_CONVERSION_GRAPHTOLINALG_INDEXING_H

#include "Conversion/GraphToLinalg/Arithmetic.h"

namespace mlir::xlakit {

/// Returns the indices of a `graph.gather_nd` or `graph.scatter_nd`, checked,
/// as one number for each slice of `input`.
Value linearizeIndices(Lowering &l, Value input, Value indices);

/// Returns how many slices `indices` can name in `input`, and the size of one.
Shape getSliceGrid(Lowering &l, Value input, Value indices);

Value applyUpdate(Arithmetic &a, graph::Update kind, Value old, Value update);

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOLINALG_INDEXING_H
