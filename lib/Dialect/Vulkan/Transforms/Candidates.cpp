//===- Candidates.cpp - The schedules worth comparing ---------------------===//

#include "Dialect/Vulkan/Transforms/Candidates.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;
using Options = SmallVector<int64_t, 16>;

static constexpr int64_t kMaxTileSide = 8;

/// Sees a product as its matrices: the loops of the right factor give the
/// columns, and those that it lacks the rows.
static Schedule findMatrices(const Workload &workload, int64_t sharedRows) {
  Schedule s{.columns = workload.elements};
  size_t loop = workload.parallelLoops;
  if (loop > 0) {
    auto isInRight = [&](size_t at) {
      return workload.isProduct && (workload.operands[1].loops >> at & 1);
    };
    for (s.columns = workload.loops[--loop];
         loop > 0 && isInRight(loop) && isInRight(loop - 1);)
      s.columns *= workload.loops[--loop];
    while (loop > 0 && !isInRight(loop - 1))
      s.rows *= workload.loops[--loop];
    s.batches = workload.elements / (s.rows * s.columns);
  }
  if (sharedRows &&
      (workload.parallelLoops == 0 || sharedRows % (s.batches * s.rows) != 0))
    return {.rows = sharedRows, .columns = workload.elements / sharedRows};
  // A thread must own whole words, which rows of narrow elements may share.
  if (workload.elementBits < 32 && s.columns % kLanes != 0)
    return {.columns = workload.elements};
  return s;
}

/// Returns sizes up to `most` that cut `count` things with little left over.
static Options cut(int64_t count, int64_t most) {
  Options sizes;
  for (int64_t size = 1; size <= most && size < 2 * count; ++size) {
    int64_t odd = size >> llvm::countr_zero<uint64_t>(size);
    if (odd == 1 || (count % size == 0 && (odd <= 9 || size == count)))
      sizes.push_back(size);
  }
  return sizes;
}

static Options listWidths(const Workload &workload, const Schedule &s,
                          bool isStored) {
  if (isStored && workload.elementBits < 32)
    return {kLanes};
  if (s.columns < kLanes)
    return {1};
  if (workload.isProduct && s.columns % (2 * kLanes) == 0 && s.rows > 1)
    return {kLanes, 2 * kLanes};
  return {1, kLanes};
}

/// Only a tile whose rows read the same elements gains from having several.
static Options listHeights(const Workload &workload, const Schedule &s) {
  uint64_t rowLoops = workload.findLoops(s.columns, s.rows);
  bool isReused = llvm::any_of(workload.operands, [&](const auto &operand) {
    return (rowLoops & ~operand.loops) ||
           llvm::any_of(operand.indices,
                        [](const auto &index) { return index.size() > 1; });
  });
  if (!rowLoops || !isReused)
    return {1};
  Options heights = cut(s.rows, kMaxTileSide);
  llvm::erase_if(heights, [](int64_t height) {
    return height == 3 || height == 5 || height == 6;
  });
  return heights;
}

static Options listSteps(const Workload &workload, const Schedule &s) {
  constexpr int64_t kMaxSteps = 32, kMaxTerms = 512;
  int64_t depth = workload.depth / s.parts;
  int64_t own = llvm::divideCeil(depth, s.splits);
  // Two nested loops may take twice the trips.
  int64_t fewest = llvm::divideCeil(own, kMaxTrips / 2);
  Options steps;
  auto add = [&](int64_t count) {
    if (count >= fewest && count <= kMaxSteps &&
        count * s.height * s.width <= kMaxTerms &&
        !llvm::is_contained(steps, count))
      steps.push_back(count);
  };
  if (fewest > kLanes)
    return {std::min<int64_t>(llvm::PowerOf2Ceil(fewest), 4 * kMaxSteps)};
  for (int64_t count : {4, 8, 16})
    if (count < own && (count == kLanes || depth % (count * s.splits) == 0))
      add(count);
  add(s.splits > 1 && depth % kLanes == 0 && own > 1
          ? llvm::alignTo(own, kLanes)
          : std::max<int64_t>(own, 1));
  // Whole rows of a window.
  int64_t inner = 1;
  for (size_t loop = workload.loops.size();
       s.splits == 1 && loop-- > workload.parallelLoops;)
    if (inner *= workload.loops[loop]; inner % kLanes != 0)
      add(inner);
  return steps;
}

/// A product's threads have too many registers for the largest workgroups.
static int64_t getMostThreads(const Workload &workload, const Device &device) {
  return std::min<int64_t>(device.workgroupSize,
                           workload.isProduct ? 512 : 1024);
}

/// Completes `s`, whose tile, block and splits are set.
static void visitSteps(const Workload &workload, Schedule s, bool mayStage,
                       const Device &device, ScheduleVisitor visit) {
  // A long sum in a thread goes in blocks, which staging does not have.
  constexpr int64_t kMaxStagedDepth = 1 << 14;
  int64_t sums = s.height * s.width * workload.sumBytes / 4;
  if (sums > (device.isDiscrete ? 64 : 32))
    return;
  for (int64_t steps : listSteps(workload, s)) {
    s.steps = steps;
    s.isStaged = s.splitsAreNeighbors = false;
    visit(s);
    if (s.splits > 1 && s.blockHeight * s.blockWidth < device.subgroupSize &&
        s.blockHeight * s.blockWidth > 1 && s.height == 1) {
      s.splitsAreNeighbors = true;
      visit(s);
      s.splitsAreNeighbors = false;
    }
    s.isStaged = true;
    if (mayStage && steps % kLanes == 0 && s.width % kLanes == 0 &&
        s.blockHeight > 1 && s.blockWidth > 1 &&
        workload.depth / s.splits <= kMaxStagedDepth)
      visit(s);
  }
}

/// Completes `s`, whose block, splits and parts are set, with matrices.
static void visitMatrices(const Workload &workload, Schedule s,
                          const Device &device, ScheduleVisitor visit) {
  s.isStaged = s.usesMatrices = true;
  int64_t depth = workload.depth / s.parts;
  for (int64_t count : {1, 2, 4}) {
    s.steps = count * device.matrix->depth;
    if (s.getRound() < 2 * depth || (count == 1 && s.splits == 1))
      visit(s);
  }
}

/// Calls `visit` with each of `allSplits`, and each count of parts.
static void visitShares(const Workload &workload, Schedule s,
                        ArrayRef<int64_t> allSplits, int64_t fewestThreads,
                        bool mayCut, const Device &device,
                        ScheduleVisitor visit) {
  constexpr int64_t kMaxParts = 256, kMinPartDepth = 64;
  // Parts cost a dispatch, which only a device that is short of work repays.
  mayCut &= workload.elements < 1024 * device.computeUnits;
  for (int64_t splits : allSplits) {
    s.splits = splits;
    s.parts = 1;
    if (s.getWorkgroupSize() < fewestThreads ||
        s.getWorkgroupSize() > getMostThreads(workload, device))
      continue;
    do {
      visit(s);
      s.parts *= 2;
    } while (mayCut && s.parts <= kMaxParts && workload.canCutInto(s.parts) &&
             workload.depth / s.parts >=
                 std::max(kMinPartDepth, splits * kLanes) &&
             s.countWorkgroups() <= 8 * device.computeUnits);
  }
}

static void visitMatrixBlocks(const Workload &workload, Schedule s,
                              const Device &device, ScheduleVisitor visit) {
  constexpr int64_t kMaxSide = 128, kMaxHeight = 16;
  const MatrixShape &matrix = *device.matrix;
  s.width = kLanes;
  for (int64_t down :
       cut(llvm::divideCeil(s.rows, matrix.rows), kMaxSide / matrix.rows))
    for (int64_t across : cut(llvm::divideCeil(s.columns, matrix.columns),
                              kMaxSide / matrix.columns))
      for (s.height = 1; s.height <= kMaxHeight; ++s.height) {
        s.blockHeight = down * matrix.rows / s.height;
        s.blockWidth = across * matrix.columns / kLanes;
        s.steps = matrix.depth;
        if (s.getBlockRows() == down * matrix.rows &&
            device.divideIntoMatrices(s))
          visitShares(workload, s, {1, 2, 4, 8}, 1, /*mayCut=*/true, device,
                      [&](const Schedule &shared) {
                        visitMatrices(workload, shared, device, visit);
                      });
      }
}

void vulkan::visitCandidates(const Workload &workload, int64_t sharedRows,
                             const Device &device, ScheduleVisitor visit) {
  constexpr int64_t kMaxBlockTiles = 256;
  Schedule s = findMatrices(workload, sharedRows);
  // Shared memory pays only where it is not just cache.
  bool mayStage = device.isDiscrete && !sharedRows && workload.canStage(s);
  // Fewer threads leave lanes idle, unless there is no more to do.
  int64_t fewest = std::min(std::max<int64_t>(device.subgroupSize, 32),
                            std::max<int64_t>(s.rows * s.columns / kLanes, 1));
  int64_t most = getMostThreads(workload, device);
  Options allSplits =
      workload.canSplit ? cut(workload.depth / kLanes, most) : Options();
  llvm::erase_if(allSplits, [](int64_t count) {
    return count % 5 == 0 || count % 7 == 0 || count % 9 == 0;
  });
  if (allSplits.empty())
    allSplits = {1};
  if (device.matrix && workload.hasHalfFactors && !sharedRows &&
      workload.canStage(s))
    visitMatrixBlocks(workload, s, device, visit);

  int64_t mostTiles = sharedRows ? most : std::min(most, kMaxBlockTiles);
  for (int64_t width : listWidths(workload, s, /*isStored=*/true)) {
    for (int64_t height : listHeights(workload, s)) {
      std::tie(s.height, s.width) = std::pair(height, width);
      Options widths = cut(llvm::divideCeil(s.columns, width), mostTiles);
      // Earlier phases may have a use for more threads than this one has.
      while (sharedRows && s.rows == 1 && widths.back() * 2 <= most)
        widths.push_back(llvm::NextPowerOf2(widths.back()));
      for (int64_t across : widths) {
        for (int64_t down :
             cut(llvm::divideCeil(s.rows, height), mostTiles / across)) {
          std::tie(s.blockHeight, s.blockWidth) = std::pair(down, across);
          visitShares(workload, s, allSplits, fewest, /*mayCut=*/!sharedRows,
                      device, [&](const Schedule &shared) {
                        visitSteps(workload, shared, mayStage, device, visit);
                      });
        }
      }
    }
  }
}

void vulkan::visitSharedCandidates(const Workload &workload,
                                   const Schedule &last, const Device &device,
                                   ScheduleVisitor visit) {
  Schedule s{.batches = last.batches,
             .rows = last.rows,
             .columns = workload.elements / (last.batches * last.rows)};
  int64_t threads = last.getWorkgroupSize();
  for (s.height = 1; s.height <= kMaxTileSide; ++s.height) {
    s.blockHeight = last.getBlockRows() / s.height;
    if (last.getBlockRows() % s.height != 0 || threads % s.blockHeight != 0)
      continue;
    int64_t inRow = threads / s.blockHeight;
    int64_t mostSplits =
        workload.canSplit ? std::min(inRow, workload.depth) : 1;
    for (s.splits = 1; s.splits <= mostSplits; ++s.splits) {
      if (inRow % s.splits != 0)
        continue;
      s.blockWidth = inRow / s.splits;
      for (int64_t width : listWidths(workload, s, /*isStored=*/false)) {
        s.width = width;
        visitSteps(workload, s, /*mayStage=*/false, device, visit);
      }
    }
  }
}
