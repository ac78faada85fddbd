//===- Schedule.h - How threads share a kernel's work -----------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_IR_SCHEDULE_H
#define XLAKIT_DIALECT_VULKAN_IR_SCHEDULE_H

#include <array>
#include <cstdint>

namespace mlir::xlakit::vulkan {

/// Elements in a vector, and in a vector of words.
constexpr int64_t kLanes = 4;

/// A tensor is seen as a batch of matrices. A workgroup computes a block of one
/// matrix, and a thread keeps a tile of that in registers. In the IR, this is a
/// `#vulkan.schedule`.
struct Schedule {
  int64_t batches = 1, rows = 1, columns = 1;
  /// Of a tile.
  int64_t height = 1, width = 1;
  /// Of a block, in tiles.
  int64_t blockHeight = 1, blockWidth = 1;
  /// The threads that share the reduction of one tile.
  int64_t splits = 1;
  /// Whether those threads are neighbors, as is best when they read neighbors.
  bool splitsAreNeighbors = false;
  /// How many steps of the reduction a thread takes in one trip of its loop.
  int64_t steps = 1;
  /// Whether the workgroup copies each trip's factors to shared memory.
  bool isStaged = false;
  /// Whether subgroups multiply those as cooperative matrices of float16. A
  /// tile then says only which sums a thread finishes.
  bool usesMatrices = false;
  /// The workgroups that share the reduction of one block. A second kernel then
  /// adds up their results.
  int64_t parts = 1;

  bool operator==(const Schedule &) const = default;

  int64_t getWorkgroupSize() const { return blockHeight * blockWidth * splits; }
  /// The elements of a block, down and across.
  int64_t getBlockRows() const { return blockHeight * height; }
  int64_t getBlockColumns() const { return blockWidth * width; }
  /// The batches, and the blocks of each, down and across.
  std::array<int64_t, 3> getBlockGrid() const;
  int64_t countWorkgroups() const;
  /// The steps that a workgroup takes in one trip.
  int64_t getRound() const { return steps * splits; }

  /// Returns true if the sums go through shared memory before they are
  /// finished.
  bool joins() const { return splits > 1 || usesMatrices; }

  /// A row of a tile is made of runs of so many neighbors.
  int64_t getRunLength() const { return width % kLanes == 0 ? kLanes : 1; }
  int64_t countRuns() const { return height * width / getRunLength(); }
  /// Returns true if each run is an aligned vector in memory.
  bool storesVectors() const {
    return width % kLanes == 0 &&
           (batches * rows == 1 || columns % kLanes == 0);
  }

  /// The factors in one vector of shared memory.
  int64_t getStagedLanes() const { return usesMatrices ? 2 * kLanes : kLanes; }
  /// In shared memory, the distance between rows of the left factors, of the
  /// right ones and of the matrices' sums, and between runs of all threads'
  /// sums. The padding puts what neighbors read into different banks.
  int64_t getLeftStride() const { return getRound() + getStagedLanes(); }
  int64_t getRightStride() const {
    return getBlockColumns() + (usesMatrices ? getStagedLanes() : 0);
  }
  int64_t getSumStride() const { return getBlockColumns() + kLanes; }
  int64_t getJoinStride() const {
    return getWorkgroupSize() + (splitsAreNeighbors && countRuns() > 1);
  }
  /// Many splits add up their sums in two levels. Returns how many groups the
  /// first has for each run, or 1 if there is only the second.
  int64_t countJoinGroups() const;
  /// Returns the shared memory for factors and then for sums, in sums.
  int64_t countSharedElements() const;
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_IR_SCHEDULE_H
