//===- Reduction.h - A thread's tile of a reduction -------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_VULKANTOGPU_REDUCTION_H
#define XLAKIT_CONVERSION_VULKANTOGPU_REDUCTION_H

#include "Conversion/VulkanToGPU/Tile.h"
#include "Dialect/Vulkan/Transforms/Reductions.h"

namespace mlir::xlakit::vulkan {

/// The steps of a reduction count through all its reduced loops.
struct Steps {
  Steps(Elements &elements, linalg::GenericOp op);
  /// Returns the iteration that takes `step` for the element `at`.
  Positions findIteration(KernelBuilder &b, const Position &at,
                          const Position &step) const;
  /// Returns the element of `input` at that iteration.
  Value read(KernelBuilder &b, OpOperand &input, const Position &at,
             const Position &step) const;

  Elements &elements;
  linalg::GenericOp op;
  SmallVector<unsigned> loops;
  Shape sizes;
};

/// Takes this thread's share of the steps, from `sums` on. It loads each
/// operand for itself.
Sums reduceDirectly(const Tile &tile, const Steps &steps, const Sums &sums);

/// The same for a product whose factors the workgroup copies to `scratch`. All
/// its threads must get here.
Sums reduceStaged(const Tile &tile, const Steps &steps, const Sums &start,
                  Value scratch);

/// Has subgroups take their shares of a product, and leave the sums in
/// `scratch`.
void reduceInMatrices(const Tile &tile, const Steps &steps, Value scratch);
/// Returns where in it those of `run` lie.
inline Position locateMatrixSum(const Schedule &s, const Run &run,
                                const Position &split) {
  return (split * s.getBlockRows() + run.row) * s.getSumStride() + run.column;
}

/// Combines the shares of the threads of each tile through `scratch`, and has
/// them take turns at the runs. With no `shares`, it takes the matrices' sums.
/// All threads of the workgroup must get here.
void joinShares(const Tile &tile, Operation *combiner, const Sums &shares,
                Value scratch, RunUser use);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_VULKANTOGPU_REDUCTION_H
