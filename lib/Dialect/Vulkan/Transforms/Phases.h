//===- Phases.h - The parts of a kernel between its barriers ----*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_PHASES_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_PHASES_H

#include "Dialect/Exec/Utils/LoopNests.h"
#include "Dialect/Vulkan/IR/Vulkan.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::xlakit::vulkan {

/// What it takes to compute a tensor of a kernel.
struct Ancestry {
  /// In no order.
  SetVector<Operation *> ops;
  /// Where its elements come from: the kernel's inputs, and shared tensors.
  SetVector<Value> sources;

  /// Does not look behind `end`.
  explicit Ancestry(ValueRange tensors, Operation *end = nullptr);
};

/// Computes one tensor of a kernel: a shared one, or the output.
struct Phase {
  Value tensor;
  /// Each may be null.
  ShareOp share;
  linalg::GenericOp reduction;
  /// What makes the output of `tensor`, as it is stored.
  linalg::GenericOp transposition;
};

/// In the order that they run in.
SmallVector<Phase> getPhases(KernelOp kernel);
/// Returns the most rows that all shared tensors of `kernel` can be cut into,
/// or 0 if it has none.
int64_t countSharedRows(KernelOp kernel);

/// Erases what the output of `kernel` does not need, inputs included.
void prune(KernelOp kernel);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_PHASES_H
