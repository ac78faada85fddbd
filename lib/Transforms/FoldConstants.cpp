//===- FoldConstants.cpp - Folds ops on weights ---------------------------===//

#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/GraphOps.h"
#include "Transforms/Passes.h"

namespace mlir::xlakit {
#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::xlakit

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

/// A result of this size is always worth having.
static constexpr int64_t kFreeBytes = 4096;

namespace {
struct FoldConstantsPass
    : xlakit::impl::FoldConstantsPassBase<FoldConstantsPass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation()->walk([&](ShapeFunction op) { fold(op); });
    getOperation()->walk([](ConstantOp op) {
      if (op->use_empty())
        op->erase();
    });
  }

  void fold(Operation *op) {
    int64_t operandBytes = 0;
    for (Value operand : op->getOperands())
      if (std::optional<HostTensor> constant = HostTensor::match(operand))
        operandBytes += std::ssize(constant->getBytes());
    ElementsAttr value =
        evaluate(op, std::max(kFreeBytes, maxGrowth * operandBytes));
    if (!value)
      return;
    OpBuilder builder(op);
    op->replaceAllUsesWith(ConstantOp::create(
        builder, op->getLoc(), op->getResult(0).getType(), value));
    op->erase();
  }
};
} // namespace
