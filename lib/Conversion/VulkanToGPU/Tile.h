//===- Tile.h - What one thread works on ------------------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_VULKANTOGPU_TILE_H
#define XLAKIT_CONVERSION_VULKANTOGPU_TILE_H

#include "Conversion/VulkanToGPU/Elements.h"

namespace mlir::xlakit::vulkan {

/// Where a workgroup's block starts.
struct BlockOrigin {
  Position batch, row, column;
};

/// Neighbors in a row, which a thread finishes together. They may lie past the
/// end of the matrix.
struct Run {
  /// Within the block.
  Position row, column;
};

/// A thread's part of a block.
struct Tile {
  Tile(KernelBuilder &builder, const Schedule &schedule, BlockOrigin origin);

  /// Threads take turns at runs, and if the product is staged at rows too, so
  /// that neighbors read neighbors.
  Run getRun(const Position &number) const;
  /// Returns where an element of the block lies in the tensor. One past the end
  /// stands for one inside.
  Position locate(const Position &row, const Position &column) const;
  Positions locate(const Run &run) const;

  KernelBuilder &b;
  const Schedule &s;
  BlockOrigin origin;
  /// Its place in the block, and which of the threads that share it this is.
  Position down, across, split;
};

/// A sum for each element of a tile or of a run, row by row.
using Sums = SmallVector<Value>;
using RunUser = function_ref<void(const Run &, ArrayRef<Value>)>;

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_VULKANTOGPU_TILE_H
