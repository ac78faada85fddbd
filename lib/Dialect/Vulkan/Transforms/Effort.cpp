//===- Effort.cpp - What a schedule has a thread do -----------------------===//

#include "Dialect/Vulkan/Transforms/Effort.h"

#include <numeric>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;
using Operand = Workload::Operand;

static constexpr double kLineBytes = 128, kSectorBytes = 32;

static double divideUp(int64_t a, int64_t b) {
  return static_cast<double>(llvm::divideCeil(a, b));
}

namespace {
/// Some neighboring rows, columns and steps of a reduction.
class Box {
public:
  Box(const Workload &workload, const Schedule &s, int64_t rows,
      int64_t columns, int64_t steps);

  /// The runs of neighbors that the box reads, and the elements in each.
  struct Footprint {
    double runs = 1, length = 1;
  };
  Footprint cover(const Operand &operand) const;
  /// Returns how many aligned pieces of memory of that size the box reads.
  double countPieces(const Operand &operand, double bytes) const {
    auto [runs, length] = cover(operand);
    return runs * std::ceil(length * operand.expense.bytes / bytes);
  }

private:
  SmallVector<int64_t, 8> extents;
};
} // namespace

Box::Box(const Workload &workload, const Schedule &s, int64_t rows,
         int64_t columns, int64_t steps)
    : extents(workload.loops.size()) {
  auto take = [](int64_t &count, int64_t size) {
    int64_t taken = std::min(count, size);
    count = llvm::divideCeil(count, size);
    return taken;
  };
  int64_t columnsLeft = s.columns;
  for (size_t loop = extents.size(); loop-- > 0;) {
    int64_t size = workload.loops[loop];
    if (loop >= workload.parallelLoops) {
      extents[loop] = take(steps, size);
      continue;
    }
    int64_t across = take(columnsLeft, size);
    extents[loop] = take(columns, across) * take(rows, size / across);
  }
}

Box::Footprint Box::cover(const Operand &operand) const {
  Footprint footprint;
  for (const auto &index : operand.indices) {
    int64_t most = 1, span = 1;
    for (auto [loop, stride] : index) {
      most *= extents[loop];
      span += stride * (extents[loop] - 1);
    }
    footprint.runs *= footprint.length;
    footprint.length = static_cast<double>(std::min(most, span));
  }
  return footprint;
}

/// Returns true if successive steps read neighbors.
static bool runsAlongSteps(const Workload &workload, const Operand &operand) {
  return !operand.indices.empty() && operand.indices.back().size() == 1 &&
         operand.indices.back()[0].first >= workload.parallelLoops;
}

/// Returns the loads of one trip. The code shares a load among the elements of
/// a tile only where it can tell that they read the same.
static double countLoads(const Workload &workload, const Schedule &s,
                         const Operand &operand) {
  uint64_t rowLoops = workload.findLoops(s.columns, s.rows);
  uint64_t columnLoops = workload.findLoops(1, s.columns);
  auto align = [&](int64_t count, uint64_t loops) -> int64_t {
    if (!(operand.loops & loops))
      return count;
    return std::gcd(count, workload.loops[llvm::Log2_64(loops)]);
  };
  int64_t height = align(s.height, rowLoops);
  int64_t width = align(
      operand.loops & columnLoops ? s.getRunLength() : s.width, columnLoops);
  auto [runs, length] = Box(workload, s, height, width, s.steps).cover(operand);
  if (operand.hasVectors && std::fmod(length, kLanes) == 0)
    length /= kLanes;
  return runs * length * divideUp(s.height, height) * divideUp(s.width, width);
}

/// Returns the cache lines that one load of a subgroup touches.
static double countLines(const Workload &workload, const Schedule &s,
                         const Operand &operand, int64_t threads) {
  auto take = [&](int64_t size) {
    int64_t taken = std::min(threads, size);
    threads = llvm::divideCeil(threads, size);
    return taken;
  };
  int64_t splits = s.splitsAreNeighbors ? take(s.splits) : 1;
  int64_t across = take(s.blockWidth), down = take(s.blockHeight);
  splits = s.splitsAreNeighbors ? splits : take(s.splits);
  if (runsAlongSteps(workload, operand))
    splits *= std::min(s.steps, kLanes);
  else
    across *= s.getRunLength();
  return Box(workload, s, down, across, splits)
      .countPieces(operand, kLineBytes);
}

/// Where a trip reaches across a window's taps, each load divides its own step.
static double countIndexOps(const Workload &workload, const Schedule &s,
                            const Operand &operand) {
  constexpr double kDivisionOps = 24;
  bool isWindow = llvm::any_of(operand.indices,
                               [](auto &index) { return index.size() > 1; });
  bool isKnown = !s.isStaged && s.splits == 1;
  return isWindow && !isKnown &&
                 workload.loops.back() / s.parts % s.getRound() != 0
             ? kDivisionOps
             : 0;
}

static void addDirectSteps(Effort &effort, const Workload &workload,
                           const Schedule &s, const Device &device,
                           double trips) {
  double loaded = 0;
  for (const Operand &operand : workload.operands) {
    const Workload::Expense &expense = operand.expense;
    double loads = countLoads(workload, s, operand);
    double lanes = operand.hasVectors ? kLanes : 1;
    loaded += loads * lanes;
    loads *= trips;
    effort.loads += loads * static_cast<double>(expense.loads);
    effort.sharedLoads += loads * static_cast<double>(expense.sharedLoads);
    effort.otherOps += loads * lanes * static_cast<double>(expense.ops);
    effort.otherOps += loads /
                       static_cast<double>(operand.hasVectors ? s.height : 1) *
                       countIndexOps(workload, s, operand);
    effort.lines +=
        loads * countLines(workload, s, operand, device.subgroupSize);
  }
  effort.registers += loaded;
  if (effort.loads > 0)
    effort.waits += trips;
}

static void addStagedSteps(Effort &effort, const Workload &workload,
                           const Schedule &s, const Device &device,
                           double trips) {
  auto lanes = static_cast<double>(s.getStagedLanes());
  for (auto [operand, side] :
       llvm::zip_equal(workload.operands,
                       std::array{s.getBlockRows(), s.getBlockColumns()})) {
    double vectors = divideUp(side * s.getRound(),
                              s.getWorkgroupSize() * s.getStagedLanes());
    double loads = trips * vectors * (operand.hasVectors ? 1 : lanes);
    effort.registers += vectors * kLanes;
    effort.loads += loads * static_cast<double>(operand.expense.loads);
    effort.lines += loads * kLanes;
    effort.otherOps += loads * countIndexOps(workload, s, operand);
    effort.otherOps += loads * lanes * static_cast<double>(operand.expense.ops);
    effort.sharedLoads += trips * vectors * kLanes;
  }
  if (s.usesMatrices) {
    // The matrix units do this many terms in the time of one.
    constexpr double kMatrixSpeed = 8;
    MatrixGrid grid = device.divideIntoMatrices(s).value();
    effort.stepOps /= kMatrixSpeed;
    effort.registers +=
        static_cast<double>(kLanes * (grid.height + grid.width));
    effort.sharedLoads += 2 * trips * divideUp(s.steps, device.matrix->depth) *
                          static_cast<double>(grid.height + grid.width);
  } else {
    effort.registers += static_cast<double>(kLanes * s.height + s.width);
    effort.sharedLoads +=
        trips * divideUp(s.steps * (s.height + s.width), kLanes);
  }
  effort.waits += 1;
  effort.stagedTrips += trips;
  effort.barriers += 2 * trips;
}

Effort::Effort(const Workload &workload, const Schedule &s,
               const Device &device) {
  auto tile = static_cast<double>(s.height * s.width);
  auto runs = static_cast<double>(s.countRuns());
  if (workload.depth > 0) {
    int64_t depth = workload.depth / s.parts;
    double trips = divideUp(depth, s.getRound());
    registers = tile * divideUp(workload.sumBytes, 4);
    stepOps = trips * tile * static_cast<double>(s.steps * workload.stepOps);
    if (s.isStaged)
      addStagedSteps(*this, workload, s, device, trips);
    else
      addDirectSteps(*this, workload, s, device, trips);
    code = (stepOps + otherOps + loads + sharedLoads) / trips;
    Box block(workload, s, std::min(s.getBlockRows(), s.rows),
              std::min(s.getBlockColumns(), s.columns), depth);
    for (const Operand &operand : workload.operands)
      bytes += block.countPieces(operand, kSectorBytes) * kSectorBytes;
  }
  if (s.joins()) {
    int64_t groups = s.countJoinGroups();
    double own = divideUp(s.countRuns(), s.splits);
    double terms = groups > 1 ? divideUp(s.splits, groups) + divideUp(groups, 1)
                              : own * static_cast<double>(s.splits);
    sharedLoads += runs + terms;
    otherOps += terms * static_cast<double>(s.getRunLength());
    barriers += groups > 1 ? 2 : 1;
    runs = own;
  }
  // A part only stores its sums.
  Workload::Expense last =
      s.parts > 1 ? Workload::Expense() : workload.epilogue;
  otherOps += runs * static_cast<double>(s.getRunLength() * last.ops);
  code += (s.joins() ? 1 : runs) *
          static_cast<double>(s.getRunLength() * last.ops + last.loads + 1);
  sharedLoads += runs * static_cast<double>(last.sharedLoads);
  double moves = runs * static_cast<double>(last.loads + 1);
  loads += moves;
  double width =
      static_cast<double>(s.getRunLength() * workload.elementBits) / 8;
  int64_t across = std::min(s.blockWidth, device.subgroupSize);
  lines += moves * divideUp(device.subgroupSize, across) *
           std::ceil(static_cast<double>(across) * width / kLineBytes);
  waits += last.loads > 0 ? (s.joins() ? runs : 1) : 0;
  bytes +=
      static_cast<double>(s.getBlockRows()) *
      std::ceil(static_cast<double>(s.getBlockColumns()) *
                (last.bytes + static_cast<double>(workload.elementBits) / 8) /
                kSectorBytes) *
      kSectorBytes;
  scratchBytes[s.getRunLength() == kLanes] =
      static_cast<double>(workload.countScratchBytes(s));
}

void Effort::add(const Effort &other, int64_t count) {
  for (double Effort::*field :
       {&Effort::stepOps, &Effort::otherOps, &Effort::loads,
        &Effort::sharedLoads, &Effort::lines, &Effort::waits,
        &Effort::stagedTrips, &Effort::barriers, &Effort::bytes})
    this->*field += other.*field * static_cast<double>(count);
  resultBytes += other.resultBytes;
  for (auto [own, more] : llvm::zip_equal(scratchBytes, other.scratchBytes))
    own = std::max(own, more);
  code += other.code;
  registers = std::max(registers, other.registers);
}
