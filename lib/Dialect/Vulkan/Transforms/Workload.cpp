//===- Workload.cpp - What a phase asks of the device ---------------------===//

#include "Dialect/Vulkan/Transforms/Workload.h"

#include "Dialect/Vulkan/Transforms/Reads.h"
#include "Dialect/Vulkan/Transforms/Reductions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

/// In shared memory, each element has words of its own.
static int64_t getSharedBytes(int64_t bits) { return bits > 32 ? 8 : 4; }

static Workload::Expense findExpense(Value tensor, Operation *end = nullptr) {
  // Such a function becomes a formula.
  constexpr int64_t kFunctionOps = 16;
  Ancestry ancestry(tensor, end);
  Workload::Expense expense;
  for (Operation *op : ancestry.ops) {
    expense.ops += countScalarOps(op);
    op->walk([&](Operation *inner) {
      if (isa<linalg::GenericOp>(op) &&
          isa<linalg::YieldOp, arith::TruncFOp>(inner))
        --expense.ops;
      else if (isa<math::MathDialect>(inner->getDialect()) &&
               !isa<math::RoundEvenOp>(inner))
        expense.ops += kFunctionOps;
    });
  }
  auto type = cast<ShapedType>(tensor.getType());
  int64_t packed =
      llvm::any_of(ancestry.ops, llvm::IsaPred<WordsOp>) ? kLanes : 1;
  for (Value source : ancestry.sources) {
    if (!isa<BlockArgument>(source)) {
      // There each byte has a word, and must be shifted into place.
      expense.sharedLoads += packed;
      expense.ops += 2 * (packed - 1);
      continue;
    }
    ++expense.loads;
    // A smaller tensor is broadcast, and a larger one sliced.
    int64_t own = cast<ShapedType>(source.getType()).getNumElements() / packed;
    expense.bytes +=
        static_cast<double>(countBytes(source.getType())) /
        static_cast<double>(
            type.hasStaticShape() ? std::max(own, type.getNumElements()) : own);
  }
  return expense;
}

/// `order` has the loops of `op` that a workload keeps.
static Workload::Operand describe(const Read &read, ArrayRef<unsigned> order) {
  Workload::Operand operand;
  operand.expense = findExpense(read.tensor);
  ArrayRef<int64_t> shape = cast<ShapedType>(read.tensor.getType()).getShape();
  for (auto [dim, size] : llvm::enumerate(shape)) {
    if (size == 1)
      continue;
    operand.hasVectors = read.map && size % kLanes == 0 && size > 0;
    auto &index = operand.indices.emplace_back();
    for (auto [position, loop] : llvm::enumerate(order)) {
      // An index that is computed may differ in every iteration.
      int64_t stride = INT16_MAX;
      if (read.map) {
        SmallVector<int64_t> at(read.map.getNumDims());
        int64_t first = read.map.compose(at)[dim];
        at[loop] = 1;
        stride = std::abs(read.map.compose(at)[dim] - first);
      }
      if (stride == 0 || (!read.map && operand.indices.size() > 1))
        continue;
      index.emplace_back(position, stride);
      operand.loops |= uint64_t{1} << position;
    }
  }
  return operand;
}

Workload::Workload(const Phase &phase) {
  auto type = cast<ShapedType>(phase.tensor.getType());
  linalg::GenericOp op = phase.reduction;
  elements = type.getNumElements();
  elementBits = type.getElementTypeBitWidth();
  epilogue = findExpense(phase.tensor, op);
  if (!op)
    return;

  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  SmallVector<unsigned> order, reduced;
  for (AffineExpr index : op.getIndexingMapsArray().back().getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(index);
        loop && sizes[loop.getPosition()] > 1)
      order.push_back(loop.getPosition());
  parallelLoops = order.size();
  op.getReductionDims(reduced);
  depth = 1;
  for (unsigned loop : reduced) {
    if (sizes[loop] <= 1)
      continue;
    order.push_back(loop);
    depth *= sizes[loop];
  }
  for (unsigned loop : order)
    loops.push_back(sizes[loop]);
  for (const Read &read : getReads(op))
    operands.push_back(describe(read, order));

  canSplit = vulkan::canSplit(op);
  isProduct = Product::match(op).has_value();
  multipliesFloats = isProduct && getElementTypeOrSelf(op.getType(0)).isF32();
  hasHalfFactors = isProduct && llvm::all_of(op.getInputs(), [](Value input) {
                     return getElementTypeOrSelf(input).isF16();
                   });
  stepOps = isProduct ? 1 : countScalarOps(op) - 1;
  // Whole numbers multiply at half the rate, or less.
  if (isProduct && !multipliesFloats)
    stepOps = 2;
  sumBits = getElementTypeOrSelf(op.getType(0)).getIntOrFloatBitWidth();
  sumBytes = getSharedBytes(sumBits);
  for (unsigned loop : getDivisibleLoops(op))
    divisibleSizes.push_back(sizes[loop]);
}

uint64_t Workload::findLoops(int64_t stride, int64_t count) const {
  uint64_t found = 0;
  int64_t inner = 1;
  for (size_t loop = parallelLoops; loop-- > 0; inner *= loops[loop]) {
    // It stays the same if the elements lie a multiple of its period apart, or
    // within one of its steps.
    if (count > 1 && stride % (inner * loops[loop]) != 0 &&
        inner % (stride * count) != 0)
      found |= uint64_t{1} << loop;
  }
  return found;
}

bool Workload::canStage(const Schedule &s) const {
  return isProduct && !(operands[0].loops & findLoops(1, s.columns)) &&
         !(operands[1].loops & findLoops(s.columns, s.rows));
}

bool Workload::canCutInto(int64_t parts) const {
  return llvm::any_of(divisibleSizes,
                      [&](int64_t size) { return size % parts == 0; });
}

Workload Workload::getSumOfParts(int64_t parts) const {
  Workload sum = *this;
  sum.loops = {elements, parts};
  sum.parallelLoops = 1;
  sum.operands = {{{{{1, 1}}, {{0, 1}}},
                   /*loops=*/0b11,
                   /*hasVectors=*/elements % kLanes == 0,
                   {.loads = 1, .bytes = static_cast<double>(sumBytes)}}};
  sum.depth = parts;
  sum.stepOps = 1;
  sum.isProduct = sum.multipliesFloats = sum.hasHalfFactors = false;
  sum.divisibleSizes = {};
  return sum;
}

int64_t Workload::countScratchBytes(const Schedule &s) const {
  return s.countSharedElements() * sumBytes;
}

int64_t Workload::countSharedResultBytes(const Schedule &s) const {
  int64_t size = s.getBlockRows() * (elements / (s.batches * s.rows));
  return llvm::divideCeilSigned(size, kLanes) * kLanes *
         getSharedBytes(elementBits);
}
