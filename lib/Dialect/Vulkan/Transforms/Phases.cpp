//===- Phases.cpp - The parts of a kernel between its barriers ------------===//

#include "Dialect/Vulkan/Transforms/Phases.h"

#include "Dialect/Vulkan/Transforms/Reads.h"

#include "mlir/Transforms/RegionUtils.h"

#include <numeric>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

Ancestry::Ancestry(ValueRange tensors, Operation *end) {
  for (SmallVector<Value> pending(tensors); !pending.empty();) {
    Value value = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!op || isa<ShareOp>(op)) {
      sources.insert(value);
    } else if (op != end && ops.insert(op)) {
      llvm::append_range(pending, op->getOperands());
      visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
        pending.push_back(use->get());
      });
    }
  }
}

SmallVector<Phase> vulkan::getPhases(KernelOp kernel) {
  SmallVector<Phase> phases;
  auto add = [&](Value tensor, ShareOp share) {
    phases.push_back({tensor, share, nullptr, nullptr});
    for (Operation *op : Ancestry(tensor).ops)
      if (isReduction(op))
        phases.back().reduction = cast<linalg::GenericOp>(op);
  };
  for (ShareOp share : kernel.getOps<ShareOp>())
    add(share.getValue(), share);
  add(kernel.getYielded(), nullptr);
  Phase &last = phases.back();
  if (Operation *root = last.tensor.getDefiningOp();
      last.reduction && canScatter(root)) {
    last.transposition = cast<linalg::GenericOp>(root);
    last.tensor = root->getOperand(0);
  }
  return phases;
}

int64_t vulkan::countSharedRows(KernelOp kernel) {
  int64_t rows = 0;
  for (ShareOp share : kernel.getOps<ShareOp>())
    rows = std::gcd(rows, share.getRows());
  return rows;
}

void vulkan::prune(KernelOp kernel) {
  Block &body = *kernel.getBody();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (op.use_empty() && !isa<YieldOp>(op))
      op.erase();
  for (unsigned i = body.getNumArguments(); i-- > 0;) {
    if (!body.getArgument(i).use_empty())
      continue;
    body.eraseArgument(i);
    kernel.getInputsMutable().erase(i);
  }
  if (llvm::none_of(body, [](Operation &op) { return hasCheck(&op); }))
    kernel.getStatusMutable().clear();
}
