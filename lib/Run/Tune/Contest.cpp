//===- Contest.cpp - Checks and times a kernel's candidates ---------------===//

#include "Run/Tune/Contest.h"

#include "Run/Tune/LoadedCandidate.h"
#include "Run/Tune/Trial.h"
#include "Run/Tune/Worker.h"

#include <future>
#include <optional>
#include <unistd.h>

namespace xlart {
namespace {

using Message = Worker::Message;

/// What the worker says, of the entrant that is its `subject`.
enum Kind {
  /// Whatever happens next is that entrant's doing, or for `kAnyone` unknown.
  Starts,
  DropsOut,
  /// It leaves the device in doubt, so the worker ends.
  Fails,
  IsUncheckable,
  /// The contest is over.
  Wins
};
constexpr int kAnyone = -1;

/// The worker's side of one contest.
class Judge {
public:
  Judge(const Contest &contest, Worker::Send send)
      : contest(contest), send(send), loaded(contest.entrants.size()) {}

  /// Compiling takes longest, and so is done in parallel unless `oneByOne`.
  void load(int32_t device, bool oneByOne);
  void decide();

private:
  void dropOut(int entrant, std::string_view why);
  double run(int entrant, CandidatePart part, std::span<Array> tensors = {});
  Array check(Trial trial);

  const Contest &contest;
  Worker::Send send;
  /// Null for one that is out.
  std::vector<std::unique_ptr<LoadedCandidate>> loaded;
};

} // namespace

//===----------------------------------------------------------------------===//
// In the worker
//===----------------------------------------------------------------------===//

void Judge::dropOut(int entrant, std::string_view why) {
  send(Message{DropsOut, entrant}.with(why));
  loaded[entrant] = nullptr;
}

void Judge::load(int32_t device, bool oneByOne) {
  auto loadOne = [&](int i) {
    send({Starts, oneByOne ? i : kAnyone});
    loaded[i] = std::make_unique<LoadedCandidate>();
    absl::Status status = loaded[i]->load(contest.entrants[i].program, device);
    if (!status.ok())
      dropOut(i, std::string(status.message()));
    send({Starts, kAnyone});
  };
  std::vector<std::future<void>> loads;
  for (int i = 0; i < std::ssize(loaded); ++i)
    if (contest.entrants[i].problem.empty())
      loads.push_back(std::async(
          oneByOne ? std::launch::deferred : std::launch::async, loadOne, i));
  for (std::future<void> &load : loads)
    load.get();
}

double Judge::run(int entrant, CandidatePart part, std::span<Array> tensors) {
  send({Starts, entrant});
  absl::StatusOr<double> time = loaded[entrant]->run(part, tensors);
  if (time.ok())
    return *time;
  send(Message{Fails, entrant}.with(std::string(time.status().message())));
  _exit(0);
}

/// Leaves the trial's inputs on the device, and returns the default's output.
Array Judge::check(Trial trial) {
  const TunableKernel &kernel = *contest.kernel;
  std::vector<Array> tensors = makeTensors(kernel, trial), expected,
                     actual(tensors.begin() + std::ssize(kernel.inputs),
                            tensors.end());
  for (int i = 0; i < std::ssize(loaded); ++i) {
    if (!loaded[i])
      continue;
    run(i, CandidatePart::Upload, tensors);
    run(i, CandidatePart::Run);
    run(i, CandidatePart::Download, actual);
    if (i == 0)
      expected = actual;
    for (size_t k = 0; loaded[i] && k < actual.size(); ++k)
      if (std::string how = findDifference(kernel, actual[k], expected[k]);
          !how.empty())
        dropOut(i, k == 0 ? how : "other checks fail than the default's");
  }
  return expected.front();
}

void Judge::decide() {
  if (!loaded[0])
    return send({Wins, 0});
  // The last is what they are timed on, since failed checks take time.
  Array outputs[] = {check(Trial::Signed), check(Trial::Positive)};
  bool isChecked = isTelling(outputs);
  if (!isChecked)
    send({IsUncheckable});
  std::vector<int> challengers;
  for (int i = contest.holder + 1; isChecked && i < std::ssize(loaded); ++i)
    if (loaded[i])
      challengers.push_back(i);
  RaceResult result =
      race(loaded[contest.holder] ? contest.holder : 0, challengers,
           [&](int entrant) { return run(entrant, CandidatePart::Run); });
  send({Wins, result.winner, {result.time, result.defaultTime}});
}

static void judgeAll(std::span<const Contest> contests, int32_t device,
                     bool oneByOne, Worker::Send send) {
  // Thousands of candidates would crowd the user's models out of the cache.
  setenv("XLAKIT_PIPELINE_CACHE", "", /*replace=*/1);
  // An instance that lives on keeps the driver from starting anew each time.
  LoadedCandidate keeper;
  if (const Contest::Entrant &first = contests[0].entrants[0];
      first.problem.empty()) {
    send({Starts, 0});
    keeper.load(first.program, device).IgnoreError();
  }
  for (const Contest &contest : contests) {
    Judge judge(contest, send);
    judge.load(device, std::exchange(oneByOne, false));
    judge.decide();
  }
}

//===----------------------------------------------------------------------===//
// In its parent
//===----------------------------------------------------------------------===//

/// Records what `worker` says of `contest`. If the worker is lost first,
/// returns why, and leaves in `suspect` whose doing that is.
static absl::Status follow(Worker &worker, double timeout, Contest &contest,
                           int &suspect) {
  for (suspect = kAnyone;;) {
    absl::StatusOr<Message> message = worker.receive(timeout);
    if (!message.ok())
      return message.status();
    switch (static_cast<Kind>(message->kind)) {
    case Starts:
      suspect = message->subject;
      break;
    case DropsOut:
      contest.entrants[message->subject].problem = message->text;
      break;
    case Fails:
      return absl::AbortedError(message->text);
    case IsUncheckable:
      contest.isUncheckable = true;
      break;
    case Wins:
      contest.result = {message->subject, message->numbers[0],
                        message->numbers[1]};
      return absl::OkStatus();
    }
  }
}

void holdContests(std::span<Contest> contests, int32_t device, double timeout,
                  absl::FunctionRef<bool(const Contest &)> report) {
  std::optional<Worker> worker;
  for (size_t next = 0; next < contests.size(); ++next) {
    Contest &contest = contests[next];
    // Each failure costs an entrant, but for one that makes the worker careful.
    for (bool oneByOne = false;; oneByOne = true) {
      if (!worker)
        worker.emplace([&](Worker::Send send) {
          judgeAll(contests.subspan(next), device, oneByOne, send);
        });
      int suspect = kAnyone;
      absl::Status status = follow(*worker, timeout, contest, suspect);
      if (status.ok())
        break;
      worker.reset();
      if (suspect == kAnyone && !oneByOne)
        continue;
      std::string &problem = contest.entrants[std::max(suspect, 0)].problem;
      // If it was out already, there is no telling who is to blame.
      (problem.empty() ? problem : contest.entrants[0].problem) =
          std::string(status.message());
      if (!contest.entrants[0].problem.empty())
        break;
    }
    if (!report(contest))
      return;
  }
}

} // namespace xlart
