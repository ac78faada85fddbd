//===- Effort.h - What a schedule has a thread do ---------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_EFFORT_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_EFFORT_H

#include "Dialect/Vulkan/Transforms/Workload.h"

namespace mlir::xlakit::vulkan {

/// What a thread does, in one phase or in several.
struct Effort {
  /// Instructions: of the reduction's steps, and all others but loads.
  double stepOps = 0, otherOps = 0;
  double loads = 0, sharedLoads = 0;
  /// The cache lines that its subgroup's loads touch.
  double lines = 0;
  /// How often it waits: for loads that it needs at once, for loads that it
  /// began a trip earlier, and for the workgroup.
  double waits = 0, stagedTrips = 0, barriers = 0;
  /// Of the whole workgroup.
  double bytes = 0;
  /// Shared memory: for the results of phases, and what all phases use in turn,
  /// as words and as vectors.
  double resultBytes = 0;
  std::array<double, 2> scratchBytes = {};
  /// Its code's instructions count once, however often they run.
  double registers = 0, code = 0;

  Effort() = default;
  /// For one block.
  Effort(const Workload &workload, const Schedule &s, const Device &device);

  /// Adds a phase that runs `count` times.
  void add(const Effort &other, int64_t count);
  double countSharedBytes() const {
    return resultBytes + scratchBytes[0] + scratchBytes[1];
  }
  /// Returns the time of a dispatch in the grid of `s`.
  double countCycles(const Schedule &s, const Device &device) const;
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_EFFORT_H
