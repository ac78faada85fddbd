//===- Tune.cpp - Finds the best schedules on a device --------------------===//
//
// Each kernel's default is timed first. Then the kernels that take longest get
// contests, in which their next few candidates challenge the best so far. The
// tuning file is all the state that there is.
//
//===----------------------------------------------------------------------===//

#include "Run/Tune/Tune.h"

#include "ElfImage.h"
#include "Run/Console.h"
#include "Run/Files.h"
#include "Run/RuntimeStatus.h"
#include "Run/Tune/Contest.h"
#include "Run/Tune/Worker.h"
#include "Tuning/TuningFile.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <set>

namespace xlart {
namespace {

using Entry = TuningFile::Entry;

class Tuner {
public:
  Tuner(const Candidates &candidates, const TuneOptions &options)
      : candidates(candidates), options(options) {}

  absl::StatusOr<std::string> run();

private:
  struct Totals {
    size_t timed = 0, tried = 0, candidates = 0, rejected = 0;
    double time = 0, defaultTime = 0;
  };

  absl::Status resume();
  const Entry *find(const TunableKernel &kernel) const;
  std::vector<const TunableKernel *> chooseKernels() const;
  Contest makeContest(const TunableKernel &kernel) const;
  void record(const Contest &contest);
  void save();
  bool hasTime() const;
  Totals getTotals() const;
  void show();
  std::string summarize() const;

  const Candidates &candidates;
  const TuneOptions &options;
  std::chrono::steady_clock::time_point start =
      std::chrono::steady_clock::now();
  ProgressLine progress{"tuning"};
  TuningFile file;
  /// A pipe can be neither read back nor written twice.
  bool isStream = false;
  /// Kernels whose default failed in this run, and why the first did.
  std::set<const TunableKernel *> broken;
  std::string firstFailure;
  int failuresInARow = 0;
  absl::Status status;
};

} // namespace

//===----------------------------------------------------------------------===//
// The file
//===----------------------------------------------------------------------===//

static absl::StatusOr<std::string> getDeviceName(int32_t device) {
  std::string found;
  auto keep = [](void *found, const char *name, const char *) {
    *static_cast<std::string *>(found) = name;
  };
  if (xlakitDescribeDevice(device, keep, &found) != XLAKIT_OK)
    return getRuntimeError();
  return found;
}

static std::string getTriedChecksum(const TunableKernel &kernel, size_t tried) {
  std::span schedules(kernel.schedules);
  std::string all =
      absl::StrJoin(schedules.first(std::min(tried, schedules.size())), "\n");
  return absl::StrFormat("%016x", abi::getChecksum(all));
}

/// Returns the position of the entry's schedule, or the count of all.
static size_t findSchedule(const TunableKernel &kernel, const Entry &entry) {
  return std::ranges::find(kernel.schedules, entry.schedule) -
         kernel.schedules.begin();
}

static absl::StatusOr<TuningFile> readEarlier(const std::string &path,
                                              const std::string &device) {
  absl::StatusOr<std::string> content = readFile(path);
  if (!content.ok())
    return content.status();
  std::string problem;
  std::optional<TuningFile> file = TuningFile::parse(*content, problem);
  if (file && file->device == device)
    return *std::move(file);
  if (file)
    problem = "was tuned on " + quote(file->device) + ", and this is " +
              quote(device);
  return absl::InvalidArgumentError(
      quote(path) + " " + problem +
      "\n  tuning adds to the file that -o names; remove it, or name another");
}

absl::Status Tuner::resume() {
  namespace fs = std::filesystem;
  if (std::string problem = options.writer.check(options.output);
      !problem.empty())
    return absl::InvalidArgumentError(problem);
  absl::StatusOr<std::string> device = Worker::ask(
      [&] { return getDeviceName(options.device); }, options.timeout);
  if (!device.ok())
    return device.status();
  std::error_code ignored;
  isStream = fs::is_other(options.output, ignored);
  if (fs::is_regular_file(options.output, ignored) &&
      !fs::is_empty(options.output, ignored)) {
    absl::StatusOr<TuningFile> earlier = readEarlier(options.output, *device);
    if (!earlier.ok())
      return earlier.status();
    file = *std::move(earlier);
  }
  file.device = *device;
  file.description = candidates.description;
  // Another release or description has other candidates. Its best one may stay.
  for (const TunableKernel &kernel : candidates.kernels)
    if (const Entry *entry = find(kernel);
        entry &&
        (entry->triedChecksum != getTriedChecksum(kernel, entry->tried) ||
         findSchedule(kernel, *entry) == kernel.schedules.size()))
      file.kernels[kernel.key].tried = 0;
  return absl::OkStatus();
}

const Entry *Tuner::find(const TunableKernel &kernel) const {
  auto found = file.kernels.find(kernel.key);
  return found == file.kernels.end() ? nullptr : &found->second;
}

void Tuner::save() {
  if (std::string problem = options.writer.write(options.output, file.toJSON());
      !problem.empty())
    status = absl::UnavailableError(problem);
}

//===----------------------------------------------------------------------===//
// Contests
//===----------------------------------------------------------------------===//

/// Returns those that one worker should take next. Starting one costs as much
/// as a few contests do.
std::vector<const TunableKernel *> Tuner::chooseKernels() const {
  std::vector<const TunableKernel *> untimed, open;
  for (const TunableKernel &kernel : candidates.kernels) {
    const Entry *entry = find(kernel);
    size_t tried = entry ? entry->tried : 0;
    if (!broken.contains(&kernel) && tried < candidates.count(kernel))
      (tried == 0 ? untimed : open).push_back(&kernel);
  }
  if (!untimed.empty() || open.empty())
    return untimed;
  // So each gets candidates in proportion to its share of the model's time.
  auto getPromise = [&](const TunableKernel *kernel) {
    constexpr double kFirstFew = 12;
    const Entry &entry = *find(*kernel);
    return entry.microseconds * static_cast<double>(kernel->uses) /
           (static_cast<double>(entry.tried) + kFirstFew);
  };
  constexpr size_t kMaxContests = 8;
  std::ranges::stable_sort(open, std::greater(), getPromise);
  open.resize(std::min(open.size(), kMaxContests));
  while (open.size() > 1 &&
         getPromise(open.back()) < getPromise(open.front()) / 4)
    open.pop_back();
  return open;
}

/// Each entrant has the kernel's tensors twice: for transfers, and for itself.
static size_t countChallengers(const TunableKernel &kernel) {
  constexpr int64_t kMaxBytes = 512 << 20, kMaxChallengers = 12;
  int64_t bytes = 1;
  for (const auto *tensors : {&kernel.inputs, &kernel.outputs})
    for (auto [type, elements] : *tensors)
      bytes += 2 * elements * static_cast<int64_t>(xlakitTypeSize(type));
  return std::clamp<int64_t>(kMaxBytes / bytes - 2, 1, kMaxChallengers);
}

Contest Tuner::makeContest(const TunableKernel &kernel) const {
  Contest contest{&kernel, {}};
  std::vector<size_t> schedules = {0};
  if (const Entry *entry = find(kernel)) {
    size_t best = findSchedule(kernel, *entry);
    if (best != 0 && best < candidates.count(kernel)) {
      contest.holder = 1;
      schedules.push_back(best);
    }
    size_t end = std::min(entry->tried + countChallengers(kernel),
                          candidates.count(kernel));
    for (size_t i = entry->tried; i > 0 && i < end; ++i)
      schedules.push_back(i);
  }
  std::vector<std::string> programs =
      candidates.getPrograms(&kernel - candidates.kernels.data(), schedules);
  for (size_t i = 0; i < schedules.size(); ++i) {
    const char *problem = programs[i].empty() ? "it can't be compiled" : "";
    contest.entrants.push_back({schedules[i], std::move(programs[i]), problem});
  }
  return contest;
}

void Tuner::record(const Contest &contest) {
  const TunableKernel &kernel = *contest.kernel;
  if (const std::string &why = contest.entrants[0].problem; !why.empty()) {
    broken.insert(&kernel);
    if (firstFailure.empty())
      firstFailure = "node " + quote(kernel.node) + ": " + why;
    // Then it is the device that fails, and each kernel would take as long.
    if (constexpr int kTooMany = 3; ++failuresInARow == kTooMany)
      status = absl::UnavailableError(firstFailure);
    return;
  }
  failuresInARow = 0;
  Entry &entry = file.kernels[kernel.key];
  entry.node = kernel.node;
  entry.schedule =
      kernel.schedules[contest.entrants[contest.result.winner].schedule];
  entry.microseconds = contest.result.time;
  entry.defaultMicroseconds = contest.result.defaultTime;
  if (entry.tried == 0)
    entry.rejected.clear();
  entry.tried =
      contest.isUncheckable
          ? kernel.schedules.size()
          : std::max<size_t>(
                entry.tried + contest.entrants.size() - contest.holder - 1, 1);
  entry.triedChecksum = getTriedChecksum(kernel, entry.tried);
  for (const Contest::Entrant &entrant : contest.entrants)
    if (!entrant.problem.empty())
      entry.rejected[kernel.schedules[entrant.schedule]] = entrant.problem;
  if (!isStream)
    save();
}

bool Tuner::hasTime() const {
  return std::chrono::steady_clock::now() - start <
         std::chrono::duration<double>(options.budget);
}

absl::StatusOr<std::string> Tuner::run() {
  status = resume();
  // However small the budget is, each run gets somewhere.
  for (bool isFirst = true; status.ok() && (isFirst || hasTime());
       isFirst = false) {
    std::vector<Contest> contests;
    auto began = std::chrono::steady_clock::now();
    for (const TunableKernel *kernel : chooseKernels()) {
      show();
      contests.push_back(makeContest(*kernel));
      // What was compiled, and not yet timed, is lost when time runs out.
      if (!hasTime() ||
          std::chrono::steady_clock::now() - began > std::chrono::seconds(2))
        break;
    }
    if (contests.empty())
      break;
    holdContests(contests, options.device, options.timeout,
                 [&](const Contest &contest) {
                   record(contest);
                   show();
                   return status.ok() && hasTime();
                 });
  }
  if (status.ok() && !broken.empty() && getTotals().timed == 0)
    status = absl::UnavailableError(firstFailure);
  if (status.ok())
    save();
  return status.ok() ? absl::StatusOr<std::string>(summarize()) : status;
}

//===----------------------------------------------------------------------===//
// Reports
//===----------------------------------------------------------------------===//

Tuner::Totals Tuner::getTotals() const {
  Totals totals;
  for (const TunableKernel &kernel : candidates.kernels) {
    totals.candidates += candidates.count(kernel);
    const Entry *entry = find(kernel);
    if (!entry || entry->tried == 0)
      continue;
    ++totals.timed;
    totals.tried += std::min(entry->tried, candidates.count(kernel));
    totals.rejected += entry->rejected.size();
    auto uses = static_cast<double>(kernel.uses);
    totals.time += uses * entry->microseconds / 1e3;
    totals.defaultTime += uses * entry->defaultMicroseconds / 1e3;
  }
  return totals;
}

void Tuner::show() {
  Totals totals = getTotals();
  progress.setActivity(absl::StrFormat(
      "tuning: %d of %d candidates; %.3f ms, from %.3f", totals.tried,
      totals.candidates, totals.time, totals.defaultTime));
}

std::string Tuner::summarize() const {
  Totals totals = getTotals();
  std::string text = absl::StrFormat(
      "device: %s\ntried %d of %d candidates, for %d of %d distinct kernels\n"
      "those kernels take %.3f ms tuned, and %.3f ms by default\n",
      escape(file.device), totals.tried, totals.candidates, totals.timed,
      candidates.kernels.size(), totals.time, totals.defaultTime);
  if (totals.rejected > 0)
    absl::StrAppendFormat(&text,
                          "%d failed or gave other numbers; the file lists "
                          "those as \"rejected\"\n",
                          totals.rejected);
  if (!broken.empty())
    absl::StrAppendFormat(&text,
                          "%d kernels failed with their default schedule, "
                          "such as that of %s\n",
                          broken.size(), firstFailure);
  if (!chooseKernels().empty())
    text += "the budget is spent; the same command goes on from here\n";
  return text;
}

absl::StatusOr<std::string> tune(const Candidates &candidates,
                                 const TuneOptions &options) {
  if (candidates.kernels.empty())
    return absl::InvalidArgumentError(
        "no kernel of the model runs on the GPU, so there is nothing to tune\n"
        "  'xlakit inspect --target vulkan' says why");
  return Tuner(candidates, options).run();
}

} // namespace xlart
