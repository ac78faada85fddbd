//===- Shares.cpp - How much of a kernel each thread is dealt -------------===//

#include "Shares.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

using namespace xlart;

Split xlart::chooseSplit(int64_t threads, int64_t flops, int64_t bytes,
                         int64_t maxParts) {
  constexpr int64_t kFlopsPerMicrosecond = 64000, kBytesPerMicrosecond = 32000;
  int64_t time = flops / kFlopsPerMicrosecond + bytes / kBytesPerMicrosecond;
  if (threads == 1 || maxParts == 1 || time < 2)
    return {1, 1};
  // A thread needs a microsecond of work. But on fewer threads than the kernel
  // before, nearly all data must change cores, which is several times as slow.
  constexpr int64_t kCostOfMoving = 4;
  if (time * kCostOfMoving < threads)
    return {static_cast<uint32_t>(time), 1};
  // Further parts let the others make up for a thread that is suddenly slow.
  constexpr uint64_t kMinPartMicroseconds = 32;
  constexpr int64_t kMaxParts = 3;
  int64_t parts = std::bit_width(time / threads / kMinPartMicroseconds);
  return {static_cast<uint32_t>(threads),
          static_cast<uint32_t>(std::clamp<int64_t>(
              std::min(parts, maxParts / threads), 1, kMaxParts))};
}

Shares::Shares(size_t threads)
    : starts(threads + 1), history(threads), weights(threads, 1),
      speeds(threads), sorted(threads) {
  for (size_t thread = 1; thread <= threads; ++thread)
    starts[thread] = abi::kWholeWork * thread / threads;
}

int64_t Shares::getStart(Split split, uint32_t thread) const {
  return split.threads == weights.size()
             ? starts[thread]
             : abi::kWholeWork * thread / split.threads;
}

int64_t Shares::getRange(Split split, uint32_t thread, uint32_t part) const {
  int64_t end = getStart(split, thread + 1),
          size = end - getStart(split, thread);
  return abi::makeRange(end - (size >> part), part + 1 == split.parts
                                                  ? end
                                                  : end - (size >> (part + 1)));
}

void Shares::adapt(std::span<const Record> records) {
  constexpr double kKept = 0.5;
  for (size_t i = 0; i < records.size(); ++i) {
    Record &past = history[i];
    past = {past.work * kKept + records[i].work,
            past.seconds * kKept + records[i].seconds};
    // One that is mostly absent is slow, however fast it is when it is there.
    speeds[i] = past.work / std::max(past.seconds, history[0].seconds / 2);
  }
  std::ranges::copy(speeds, sorted.begin());
  auto fast = sorted.begin() + std::ssize(sorted) * 3 / 4;
  std::ranges::nth_element(sorted, fast);

  // Equal shares fit a few rows best, and data moves whenever shares do. So
  // they ignore small differences. None is empty, so that a thread can recover.
  constexpr double kNearlyAsFast = 0.8, kLeast = 0.125, kSmallChange = 0.1;
  bool hasChanged = false;
  for (size_t i = 0; i < speeds.size(); ++i) {
    speeds[i] = speeds[i] >= *fast * kNearlyAsFast
                    ? 1
                    : std::max(speeds[i] / *fast, kLeast);
    hasChanged |= std::abs(speeds[i] - weights[i]) > kSmallChange;
  }
  if (!hasChanged)
    return;
  std::ranges::copy(speeds, weights.begin());
  std::partial_sum(weights.begin(), weights.end(), sorted.begin());
  for (size_t i = 0; i < sorted.size(); ++i)
    starts[i + 1] = std::llround(sorted[i] / sorted.back() * abi::kWholeWork);
}
