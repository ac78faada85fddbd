//===- Schedule.h - Groups ops into partitions ------------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOACCEL_SCHEDULE_H
#define XLAKIT_CONVERSION_GRAPHTOACCEL_SCHEDULE_H

#include "mlir/IR/Block.h"

namespace mlir::xlakit::accel {

/// The host and the accelerator take turns. The host has the even steps, each
/// odd one is a partition, and no op comes at an earlier step than its
/// operands.
struct Schedule {
  static bool isOffloaded(int64_t step) { return step % 2 == 1; }

  /// Of every op but the constants.
  DenseMap<Operation *, int64_t> steps;
  /// How many partitions it would take to offload every candidate.
  int64_t partitionsNeeded = 0;
};

/// Puts the candidates into as few partitions as there can be without a cycle.
/// If those are too many, keeps the ones that do the most work.
Schedule schedule(Block &block, function_ref<bool(Operation *)> isCandidate,
                  std::optional<int64_t> maxPartitions);

} // namespace mlir::xlakit::accel

#endif // XLAKIT_CONVERSION_GRAPHTOACCEL_SCHEDULE_H
