//===- Workload.h - What a phase asks of the device -------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_WORKLOAD_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_WORKLOAD_H

#include "Dialect/Vulkan/IR/Device.h"
#include "Dialect/Vulkan/Transforms/Phases.h"

namespace mlir::xlakit::vulkan {

/// For all loops of a thread together. Lavapipe silently ends them after 65,535
/// trips, and other drivers end a kernel that takes too long.
constexpr int64_t kMaxTrips = 60000;

/// All that schedules need to know of a phase, as plain numbers, since
/// thousands of them are compared. Equal workloads get equal schedules.
struct Workload {
  /// What one element costs besides the reduction's own steps.
  struct Expense {
    int64_t ops = 0;
    /// How many tensors it loads from, and their bytes for it.
    int64_t loads = 0, sharedLoads = 0;
    double bytes = 0;
    auto operator<=>(const Expense &) const = default;
  };
  /// A tensor that the reduction reads.
  struct Operand {
    /// For each dimension longer than 1: the loops in its index, and their
    /// strides.
    std::vector<std::vector<std::pair<unsigned, int64_t>>> indices;
    /// A bit for each of those loops.
    uint64_t loops = 0;
    /// Whether the last dimension is made of whole vectors.
    bool hasVectors = false;
    Expense expense;
    auto operator<=>(const Operand &) const = default;
  };

  int64_t elements = 0, elementBits = 0;
  Expense epilogue;

  /// The sizes of the reduction's loops that are longer than 1, if there is a
  /// reduction. The first `parallelLoops` index its result, in order.
  std::vector<int64_t> loops;
  size_t parallelLoops = 0;
  std::vector<Operand> operands;
  /// The steps of one element, or 0 with no reduction. A loop whose length is
  /// known only at run time counts as one step.
  int64_t depth = 0;
  int64_t stepOps = 0;
  /// What a sum takes in a buffer, and in shared memory.
  int64_t sumBits = 0, sumBytes = 0;
  bool canSplit = false, isProduct = false;
  bool multipliesFloats = false, hasHalfFactors = false;
  /// The sizes of the loops that can be cut into parts.
  std::vector<int64_t> divisibleSizes;

  explicit Workload(const Phase &phase);
  auto operator<=>(const Workload &) const = default;

  /// Returns a bit for each parallel loop that changes among the `count`
  /// elements that lie `stride` apart.
  uint64_t findLoops(int64_t stride, int64_t count) const;
  /// Returns true if this is a product whose left factors are the same for all
  /// columns of `s`, and whose right factors are for all rows.
  bool canStage(const Schedule &s) const;
  bool canCutInto(int64_t parts) const;
  /// Returns the workload of the kernel that adds up so many parts.
  Workload getSumOfParts(int64_t parts) const;

  /// Return the shared memory that the phase needs while it runs, and for a
  /// block's rows of its result.
  int64_t countScratchBytes(const Schedule &s) const;
  int64_t countSharedResultBytes(const Schedule &s) const;
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_WORKLOAD_H
