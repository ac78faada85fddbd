//===- Schedule.cpp - Groups ops into partitions --------------------------===//

#include "Conversion/GraphToAccel/Schedule.h"

#include "Conversion/GraphToAccel/Operators.h"

#include <map>
#include <set>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::accel;

namespace {
struct Task {
  Operation *op;
  bool isCandidate;
  /// The tasks that it waits for, which all come before it.
  SmallVector<size_t> after = {};
  int64_t step = 0;
};
} // namespace

static int64_t roundUpToHost(int64_t step) { return step + step % 2; }
static int64_t roundDownToHost(int64_t step) { return step - step % 2; }

static std::vector<Task>
findTasks(Block &block, function_ref<bool(Operation *)> isCandidate) {
  std::vector<Task> tasks;
  DenseMap<Operation *, size_t> indices;
  std::optional<size_t> lastEffect;
  for (Operation &op : block) {
    if (!isWholeOperator(&op))
      continue;
    Task task{&op, isCandidate(&op)};
    for (Value input : getAllInputs(&op))
      if (Operation *producer = input.getDefiningOp())
        if (auto found = indices.find(getWhole(producer));
            found != indices.end())
          task.after.push_back(found->second);
    // Reads, writes and assertions keep their order.
    if (!isMemoryEffectFree(&op))
      if (std::optional<size_t> last = std::exchange(lastEffect, tasks.size()))
        task.after.push_back(*last);
    indices[&op] = tasks.size();
    tasks.push_back(std::move(task));
  }
  return tasks;
}

static int64_t getEarliestStep(const Task &task, ArrayRef<Task> tasks) {
  int64_t step = 0;
  for (size_t before : task.after)
    step = std::max(step, tasks[before].step);
  return step;
}

/// Returns the last step at which each task can run, if those at the steps
/// `fixed` stay there, and the others need the host if `needsHost` says so.
static std::vector<int64_t>
findDeadlines(ArrayRef<Task> tasks, const std::set<int64_t> &fixed,
              int64_t lastStep, function_ref<bool(const Task &)> needsHost) {
  std::vector<int64_t> deadlines(tasks.size(), lastStep);
  for (size_t i = tasks.size(); i-- > 0;) {
    if (fixed.contains(tasks[i].step))
      deadlines[i] = tasks[i].step;
    else if (needsHost(tasks[i]))
      deadlines[i] = roundDownToHost(deadlines[i]);
    for (size_t before : tasks[i].after)
      deadlines[before] = std::min(deadlines[before], deadlines[i]);
  }
  return deadlines;
}

/// Returns the steps of all partitions, those with the most work first.
static SmallVector<int64_t> rankPartitions(ArrayRef<Task> tasks) {
  // Multiply-adds, and then ops.
  std::map<int64_t, std::pair<double, int64_t>> work;
  for (const Task &task : tasks) {
    if (!task.isCandidate)
      continue;
    graph::ShapeContext shapes;
    work[task.step].first += static_cast<double>(
        graph::countMultiplyAdds(task.op, shapes).getConstant().value_or(0));
    ++work[task.step].second;
  }
  SmallVector<int64_t> steps = llvm::to_vector(llvm::make_first_range(work));
  llvm::stable_sort(steps,
                    [&](int64_t a, int64_t b) { return work[a] > work[b]; });
  return steps;
}

Schedule accel::schedule(Block &block,
                         function_ref<bool(Operation *)> isCandidate,
                         std::optional<int64_t> maxPartitions) {
  // With each task as early as it can be, a path through the host leads from
  // each partition to the next, so no two could be one.
  std::vector<Task> tasks = findTasks(block, isCandidate);
  for (Task &task : tasks) {
    int64_t earliest = getEarliestStep(task, tasks);
    task.step = task.isCandidate ? earliest | 1 : roundUpToHost(earliest);
  }
  SmallVector<int64_t> ranked = rankPartitions(tasks);
  Schedule result;
  result.partitionsNeeded = std::ssize(ranked);
  int64_t lastStep = 2 * result.partitionsNeeded;
  ranked.resize(
      std::min(std::ssize(ranked), maxPartitions.value_or(INT64_MAX)));
  std::set<int64_t> kept(ranked.begin(), ranked.end());

  // An op of a dropped partition joins a later one if nothing needs it sooner.
  std::vector<int64_t> deadlines =
      findDeadlines(tasks, kept, lastStep,
                    [](const Task &task) { return !task.isCandidate; });
  for (auto [task, deadline] : llvm::zip_equal(tasks, deadlines)) {
    int64_t earliest = getEarliestStep(task, tasks);
    auto next = kept.lower_bound(earliest);
    task.step = task.isCandidate && next != kept.end() && *next <= deadline
                    ? *next
                    : roundUpToHost(earliest);
  }

  // The host works as late as it can, which keeps its ops together.
  deadlines =
      findDeadlines(tasks, kept, lastStep, [](const Task &) { return true; });
  for (auto [task, deadline] : llvm::zip_equal(tasks, deadlines))
    result.steps[task.op] = deadline;
  result.steps[block.getTerminator()] = lastStep;
  for (Operation &op : block)
    if (Operation *whole = getWhole(&op); whole != &op)
      result.steps.try_emplace(&op, result.steps.lookup(whole));
  return result;
}
