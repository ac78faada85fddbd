//===- Schedule.cpp - How threads share a kernel's work -------------------===//

#include "Dialect/Vulkan/IR/Schedule.h"

#include "Dialect/Vulkan/IR/Vulkan.h"

using namespace mlir;
using namespace mlir::xlakit::vulkan;

std::array<int64_t, 3> Schedule::getBlockGrid() const {
  return {batches, llvm::divideCeilSigned(rows, getBlockRows()),
          llvm::divideCeilSigned(columns, getBlockColumns())};
}

int64_t Schedule::countWorkgroups() const {
  return llvm::product_of(getBlockGrid()) * parts;
}

int64_t Schedule::countJoinGroups() const {
  constexpr int64_t kMaxTerms = 16;
  int64_t best = 1;
  for (int64_t groups = 2; splits > kMaxTerms && groups * groups <= splits &&
                           groups * countRuns() <= splits;
       ++groups)
    if (splits % groups == 0)
      best = groups;
  return best;
}

int64_t Schedule::countSharedElements() const {
  int64_t factors =
      (getBlockRows() * getLeftStride() + getRound() * getRightStride()) /
      getStagedLanes() * kLanes;
  if (usesMatrices)
    return std::max(factors, splits * getBlockRows() * getSumStride());
  return std::max(isStaged ? factors : 0,
                  splits > 1 ? getJoinStride() * height * width : 0);
}

ScheduleAttr ScheduleAttr::get(MLIRContext *context, const Schedule &s) {
  return get(context, s.batches, s.rows, s.columns, s.height, s.width,
             s.blockHeight, s.blockWidth, s.splits, s.splitsAreNeighbors,
             s.steps, s.isStaged, s.usesMatrices, s.parts);
}

Schedule ScheduleAttr::getValue() const {
  return {getBatches(),    getRows(),   getColumns(),
          getHeight(),     getWidth(),  getBlockHeight(),
          getBlockWidth(), getSplits(), getSplitsAreNeighbors(),
          getSteps(),      getStaged(), getMatrices(),
          getParts()};
}

LogicalResult ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   int64_t batches, int64_t rows,
                                   int64_t columns, int64_t height,
                                   int64_t width, int64_t blockHeight,
                                   int64_t blockWidth, int64_t splits, bool,
                                   int64_t steps, bool staged, bool matrices,
                                   int64_t parts) {
  // No device has a use for more, and products of these stay small.
  constexpr int64_t kMost = 1024, kMostUnrolled = 8192;
  if (std::min({batches, rows, columns}) < 1)
    return emitError() << "needs a batch, a row and a column";
  auto [least, most] = std::minmax(
      {height, width, blockHeight, blockWidth, splits, steps, parts});
  if (least < 1 || most > kMost)
    return emitError() << "needs a height, width, block_height, block_width, "
                          "splits, steps and parts from 1 to "
                       << kMost;
  if (height * width * steps > kMostUnrolled)
    return emitError() << "needs a tile whose steps have at most "
                       << kMostUnrolled << " terms in all";
  if (staged && (steps % kLanes != 0 || width % kLanes != 0))
    return emitError() << "can be staged only with steps and a width in fours";
  if (matrices && !staged)
    return emitError() << "can use matrices only if it is staged";
  return success();
}
