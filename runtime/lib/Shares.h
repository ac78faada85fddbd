//===- Shares.h - How much of a kernel each thread is dealt -----*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_SHARES_H
#define XLAKIT_RUNTIME_LIB_SHARES_H

#include "ModuleABI.h"

#include <span>
#include <vector>

namespace xlart {

/// These take an `abi::makeRange` apart.
constexpr int64_t getBegin(int64_t range) {
  return range % abi::kRangeEndFactor;
}
constexpr int64_t getEnd(int64_t range) { return range / abi::kRangeEndFactor; }

/// A kernel runs on so many `threads`, and the share of each is so many
/// `parts`.
struct Split {
  uint32_t threads, parts;
};

/// Returns what a kernel is worth, from a rough estimate of its time. The other
/// arguments are those of `abi::Context::share`.
Split chooseSplit(int64_t threads, int64_t flops, int64_t bytes,
                  int64_t maxParts);

/// Cores differ in speed: by design, or because something else runs on them. So
/// a thread that has lately been slow gets a smaller share.
class Shares {
public:
  /// What a thread has done, in the units of `abi::kWholeWork`.
  struct Record {
    double work = 0, seconds = 0;
  };

  explicit Shares(size_t threads = 0);

  /// Returns the range that a kernel gets for one part of a thread's share.
  /// Each part is half of what is left, so those that others take are small.
  int64_t getRange(Split split, uint32_t thread, uint32_t part) const;

  /// Takes each thread's record since the last time. The first is the caller's.
  void adapt(std::span<const Record> records);

private:
  int64_t getStart(Split split, uint32_t thread) const;

  /// Where each share starts, and where the last one ends.
  std::vector<int64_t> starts;
  /// The recent records, and the speeds that `starts` follow.
  std::vector<Record> history;
  std::vector<double> weights;
  /// Room for `adapt`, which must not allocate.
  std::vector<double> speeds, sorted;
};

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_SHARES_H
