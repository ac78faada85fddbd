//===- Race.cpp - Tells a faster candidate from noise ---------------------===//
//
// The best of many times is partly luck. So heats only pick the finalists, and
// the final times those anew. It has rounds, in which each runs in turn, so
// that a clock that drifts is the same for all.
//
//===----------------------------------------------------------------------===//

#include "Run/Tune/Race.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>

namespace xlart {

static constexpr int kHeats = 5, kFinalists = 2;
/// Of two that are equally fast, one wins this often once in 1,300 finals.
static constexpr int kRounds = 24, kWinsNeeded = 20;
/// A smaller gain may come from where its buffers happen to lie.
static constexpr double kLeastGain = 0.02;

using Times = std::map<int, std::vector<double>>;

static double getMedian(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

static std::vector<int> getRunners(int holder, std::vector<int> challengers) {
  challengers.push_back(holder);
  if (holder != 0)
    challengers.push_back(0);
  return challengers;
}

/// Some devices count in steps of a microsecond, so a short kernel runs often.
static void runRound(std::span<const int> runners, Times &times,
                     absl::FunctionRef<double(int)> run) {
  constexpr double kEnoughMicroseconds = 50;
  constexpr int kMaxRuns = 6;
  for (int runner : runners) {
    double total = 0;
    int runs = 0;
    for (; runs < kMaxRuns && total < kEnoughMicroseconds; ++runs)
      total += run(runner);
    times[runner].push_back(total / runs);
  }
}

/// Adds the times of the heats to `times`, and leaves only the finalists.
static void runHeats(int holder, std::vector<int> &challengers, Times &times,
                     absl::FunctionRef<double(int)> run) {
  auto getBest = [&](int runner) { return std::ranges::min(times[runner]); };
  auto getUsual = [&](int runner) { return getMedian(times[runner]); };
  for (int heat = 0; heat < kHeats; ++heat) {
    runRound(getRunners(holder, challengers), times, run);
    std::erase_if(challengers, [&](int runner) {
      return heat > 0 && getBest(runner) > getUsual(holder);
    });
  }
  std::ranges::sort(challengers, {}, getUsual);
  challengers.resize(std::min<size_t>(challengers.size(), kFinalists));
}

RaceResult race(int holder, std::vector<int> challengers,
                absl::FunctionRef<double(int)> run) {
  Times times;
  runHeats(holder, challengers, times, run);
  if (!challengers.empty()) {
    std::vector<int> runners = getRunners(holder, challengers);
    times.clear();
    // Who runs first changes, since that may matter too.
    for (int round = 0; round < kRounds; ++round) {
      runRound(runners, times, run);
      std::ranges::rotate(runners, runners.begin() + 1);
    }
  }
  RaceResult result{holder, getMedian(times[holder]), getMedian(times[0])};
  double toBeat = result.time * (1 - kLeastGain);
  for (int challenger : challengers) {
    const std::vector<double> &own = times[challenger];
    int wins = std::inner_product(own.begin(), own.end(), times[holder].begin(),
                                  0, std::plus(), std::less());
    if (double time = getMedian(own); wins >= kWinsNeeded && time < toBeat) {
      result.winner = challenger;
      result.time = toBeat = time;
    }
  }
  return result;
}

} // namespace xlart
