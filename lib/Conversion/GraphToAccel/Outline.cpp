//===- Outline.cpp - Moves scheduled ops into partitions ------------------===//

#include "Conversion/GraphToAccel/Operators.h"
#include "Conversion/GraphToAccel/Rewrites.h"

#include "mlir/IR/IRMapping.h"

#include <map>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::accel;

static PartitionOp wrap(ArrayRef<Operation *> ops, Operation *before,
                        StringRef target) {
  DenseSet<Operation *> inside(ops.begin(), ops.end());
  auto isOutside = [&](Operation *op) { return !inside.contains(op); };
  SetVector<Value> inputs, constants;
  SmallVector<Value> outputs;
  for (Operation *op : ops) {
    for (Value operand : op->getOperands())
      if (isOutside(operand.getDefiningOp()))
        (operand.getDefiningOp<graph::ConstantOp>() ? constants : inputs)
            .insert(operand);
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), isOutside))
        outputs.push_back(result);
  }

  OpBuilder b(before);
  Location loc = b.getUnknownLoc();
  auto partition = PartitionOp::create(b, loc, ValueRange(outputs).getTypes(),
                                       target, inputs.getArrayRef());
  for (auto [output, result] : llvm::zip_equal(outputs, partition.getResults()))
    output.replaceUsesWithIf(
        result, [&](OpOperand &use) { return isOutside(use.getOwner()); });
  Block *body = b.createBlock(&partition.getBodyRegion());
  IRMapping local;
  for (Value input : inputs)
    local.map(input, body->addArgument(input.getType(), input.getLoc()));
  for (Value constant : constants)
    b.clone(*constant.getDefiningOp(), local);
  for (Operation *op : ops) {
    op->moveBefore(body, body->end());
    for (OpOperand &use : op->getOpOperands())
      use.set(local.lookupOrDefault(use.get()));
  }
  YieldOp::create(b, loc, outputs);
  return partition;
}

SmallVector<PartitionOp> accel::outline(Block &block, const Schedule &schedule,
                                        StringRef target) {
  std::map<int64_t, SmallVector<Operation *>> steps;
  // Each user had its own copy of a reshape, to be placed with it.
  DenseMap<std::tuple<Value, Type, int64_t>, Operation *> reshapes;
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    if (isa<graph::ConstantOp>(op))
      continue;
    int64_t step = schedule.steps.at(&op);
    if (auto reshape = dyn_cast<graph::ReshapeOp>(op);
        reshape && isLoneReshape(reshape) &&
        reshape.getType().hasStaticShape()) {
      auto [first, isNew] = reshapes.try_emplace(
          {reshape.getInput(), reshape.getType(), step}, &op);
      if (!isNew) {
        op.replaceAllUsesWith(first->second);
        op.erase();
        continue;
      }
    }
    steps[step].push_back(&op);
  }

  SmallVector<PartitionOp> partitions;
  Operation *end = block.getTerminator();
  for (const auto &[step, ops] : steps) {
    if (Schedule::isOffloaded(step))
      partitions.push_back(wrap(ops, end, target));
    else
      for (Operation *op : ops)
        op->moveBefore(end);
  }
  return partitions;
}
