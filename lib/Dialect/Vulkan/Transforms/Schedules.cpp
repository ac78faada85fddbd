//===- Schedules.cpp - Finds and checks the schedules of kernels ----------===//

#include "Dialect/Vulkan/Transforms/Schedules.h"

#include "Dialect/Vulkan/Transforms/Candidates.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;
using Choice = Scheduler::Choice;

/// Returns what keeps a phase from running by `s`, or null.
static const char *findFault(const Workload &workload, const Schedule &s,
                             const Device &device, bool isLast) {
  if (!(Dim(s.batches) * s.rows * s.columns).isKnownEqual(workload.elements))
    return "has batches, rows and columns that don't make up its tensor";
  if (isLast && workload.elementBits < 32 && !s.storesVectors())
    return "has threads share a word of its output; the width, and the columns "
           "of several rows, must be in fours";
  if (s.splits > 1 && !workload.canSplit)
    return "has splits, which need a reduction of a static length whose terms "
           "may come in any order";
  if (s.parts > 1 && !(isLast && workload.canCutInto(s.parts)))
    return "has parts, which must divide a dimension that is summed over";
  if (s.parts > 1 && workload.sumBits < 32 &&
      (s.width % kLanes != 0 || s.columns % kLanes != 0))
    return "has parts whose threads share a word of their sums; the width and "
           "the columns must be in fours";
  if (s.parts > 1 &&
      s.parts * workload.elements * workload.sumBytes > device.bufferBytes)
    return "has parts whose sums don't fit a buffer";
  if (s.isStaged && !workload.canStage(s))
    return "is staged, which needs the rows and columns of a product of "
           "matrices";
  if (s.usesMatrices &&
      !(isLast && workload.hasHalfFactors && device.divideIntoMatrices(s)))
    return "has matrices, which need factors of float16, and a block that the "
           "device's subgroups and matrices divide";
  return nullptr;
}

/// Long sums in few workgroups wait on memory, on some GPUs far longer than is
/// estimated, and other schedules come close. So this factor keeps them out.
static double getRisk(const Workload &workload, const Schedule &s,
                      const Schedule &last, const Device &device) {
  constexpr int64_t kLargeProduct = 10'000'000, kMaxTerms = 128;
  return workload.isProduct && !s.usesMatrices &&
                 workload.elements * workload.depth > kLargeProduct &&
                 last.countWorkgroups() < 2 * device.computeUnits &&
                 workload.depth > kMaxTerms * s.splits * s.parts
             ? 2
             : 1;
}

namespace {
/// Compares the schedules of one kernel.
class Search {
public:
  Search(std::vector<Workload> workloads, int64_t sharedRows,
         const Device &device)
      : workloads(std::move(workloads)), sharedRows(sharedRows),
        device(device) {}
  Search(KernelOp kernel, const Device &device);

  void visitChoices(function_ref<void(const Choice &)> visit);
  Choice findBest();
  /// Returns the best schedules of the earlier phases to go with `last`.
  struct Earlier {
    SmallVector<Schedule> schedules;
    Effort effort;
    bool isFound = true;
  };
  const Earlier &findEarlier(const Schedule &last);

  std::vector<Workload> workloads;
  int64_t sharedRows;

private:
  double estimate(const Schedule &s);

  const Device &device;
  std::map<std::array<int64_t, 4>, Earlier> earlier;
  DenseMap<int64_t, double> sumsOfParts;
};
} // namespace

Search::Search(KernelOp kernel, const Device &device)
    : sharedRows(countSharedRows(kernel)), device(device) {
  for (const Phase &phase : getPhases(kernel))
    workloads.emplace_back(phase);
}

const Search::Earlier &Search::findEarlier(const Schedule &last) {
  auto [entry, isNew] = earlier.try_emplace(
      {last.batches, last.rows, last.getBlockRows(), last.getWorkgroupSize()});
  Earlier &found = entry->second;
  if (!isNew)
    return found;
  ArrayRef<Workload> phases = ArrayRef(workloads).drop_back();
  for (const Workload &workload : phases)
    found.effort.resultBytes +=
        static_cast<double>(workload.countSharedResultBytes(last));
  // Half of what is left is for vectors, and half for words.
  double room =
      (static_cast<double>(device.sharedBytes) - found.effort.resultBytes) / 2;
  Schedule grid{.batches = last.batches,
                .rows = last.rows,
                .columns = 1,
                .height = last.getBlockRows(),
                .blockWidth = last.getWorkgroupSize()};
  for (const Workload &workload : phases) {
    Choice best;
    Effort least;
    if (room >= 0)
      visitSharedCandidates(workload, last, device, [&](const Schedule &s) {
        if (static_cast<double>(workload.countScratchBytes(s)) > room)
          return;
        Effort effort;
        effort.add(Effort(workload, s, device), s.getBlockGrid()[2]);
        if (double cycles = effort.countCycles(grid, device) *
                            getRisk(workload, s, last, device);
            cycles < best.cycles)
          std::tie(best, least) = std::pair(Choice{s, cycles}, effort);
      });
    found.isFound &= std::isfinite(best.cycles);
    found.schedules.push_back(best.schedule);
    least.barriers += 1;
    found.effort.add(least, 1);
  }
  return found;
}

double Search::estimate(const Schedule &s) {
  const Workload &workload = workloads.back();
  if (workload.countScratchBytes(s) > device.sharedBytes ||
      findFault(workload, s, device, /*isLast=*/true))
    return INFINITY;
  Effort effort(workload, s, device);
  if (sharedRows) {
    const Earlier &before = findEarlier(s);
    effort.add(before.effort, 1);
    if (!before.isFound ||
        effort.countSharedBytes() > static_cast<double>(device.sharedBytes))
      return INFINITY;
  }
  if (s.parts > 1 && !sumsOfParts.contains(s.parts))
    sumsOfParts[s.parts] =
        Search({workload.getSumOfParts(s.parts)}, 0, device).findBest().cycles;
  double risk = getRisk(workload, s, s, device);
  for (size_t i = 0; i + 1 < workloads.size(); ++i)
    risk = std::max(
        risk, getRisk(workloads[i], findEarlier(s).schedules[i], s, device));
  return effort.countCycles(s, device) * risk + sumsOfParts.lookup(s.parts);
}

void Search::visitChoices(function_ref<void(const Choice &)> visit) {
  visitCandidates(workloads.back(), sharedRows, device, [&](const Schedule &s) {
    if (double cycles = estimate(s); std::isfinite(cycles))
      visit({s, cycles});
  });
}

Choice Search::findBest() {
  Choice best;
  visitChoices([&](const Choice &choice) {
    if (choice.cycles < best.cycles)
      best = choice;
  });
  return best;
}

SmallVector<Schedule> vulkan::listSchedules(KernelOp kernel,
                                            const Device &device) {
  constexpr size_t kMaxSchedules = 400;
  SmallVector<Choice> choices;
  Search(kernel, device).visitChoices([&](const Choice &choice) {
    choices.push_back(choice);
  });
  std::ranges::stable_sort(choices, {}, &Choice::cycles);
  return llvm::map_to_vector(ArrayRef(choices).take_front(kMaxSchedules),
                             [](const Choice &one) { return one.schedule; });
}

bool vulkan::isCandidate(KernelOp kernel, const Schedule &schedule,
                         const Device &device) {
  bool isFound = false;
  Search(kernel, device).visitChoices([&](const Choice &choice) {
    isFound |= choice.schedule == schedule;
  });
  return isFound;
}

std::string vulkan::findMisfit(KernelOp kernel, const Schedule &last,
                               const Device &device) {
  Search search(kernel, device);
  if (const char *fault =
          findFault(search.workloads.back(), last, device, /*isLast=*/true))
    return fault;
  if (last.getWorkgroupSize() > device.workgroupSize)
    return llvm::formatv("has {0} threads in a workgroup, but the device takes "
                         "only {1}",
                         last.getWorkgroupSize(), device.workgroupSize);
  if (search.sharedRows &&
      (search.sharedRows % (last.batches * last.rows) != 0 || last.parts > 1))
    return llvm::formatv("needs no parts, and batches of rows that divide the "
                         "{0} rows that it shares",
                         search.sharedRows);

  Effort effort(search.workloads.back(), last, device);
  for (auto [i, share] : llvm::enumerate(kernel.getOps<ShareOp>())) {
    if (!share.getSchedule() && !search.findEarlier(last).isFound)
      return "leaves no schedule for a tensor that it shares";
    Schedule s = share.getSchedule() ? share.getSchedule()->getValue()
                                     : search.findEarlier(last).schedules[i];
    const Workload &workload = search.workloads[i];
    if (const char *fault = findFault(workload, s, device, /*isLast=*/false))
      return std::string("for a shared tensor ") + fault;
    if (s.batches != last.batches || s.rows != last.rows ||
        s.getBlockRows() != last.getBlockRows() ||
        s.getWorkgroupSize() != last.getWorkgroupSize())
      return "for a shared tensor needs the output's batches and rows, and as "
             "many rows and threads in a block";
    effort.add(Effort(workload, s, device), 1);
    effort.resultBytes +=
        static_cast<double>(workload.countSharedResultBytes(s));
  }
  if (auto bytes = static_cast<int64_t>(effort.countSharedBytes());
      bytes > device.sharedBytes)
    return llvm::formatv("needs {0} bytes of shared memory, but the device has "
                         "only {1}",
                         bytes, device.sharedBytes);
  return "";
}

const Choice &Scheduler::findBest(KernelOp kernel) {
  Search search(kernel, device);
  Workload &last = search.workloads.back();
  last.hasHalfFactors |= willHalve && last.multipliesFloats;
  auto [entry, isNew] =
      choices.try_emplace({search.workloads, search.sharedRows});
  if (isNew)
    entry->second = search.findBest();
  return entry->second;
}

void Scheduler::schedule(KernelOp kernel) {
  MLIRContext *context = kernel.getContext();
  if (!kernel.getSchedule()) {
    const Choice &best = findBest(kernel);
    if (!std::isfinite(best.cycles))
      return;
    kernel.setScheduleAttr(ScheduleAttr::get(context, best.schedule));
  }
  Schedule last = kernel.getSchedule()->getValue();
  if (!countSharedRows(kernel) || !findMisfit(kernel, last, device).empty())
    return;
  Search search(kernel, device);
  for (auto [share, s] : llvm::zip_equal(kernel.getOps<ShareOp>(),
                                         search.findEarlier(last).schedules))
    if (!share.getSchedule())
      share.setScheduleAttr(ScheduleAttr::get(context, s));
}
