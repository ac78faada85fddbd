//===- Race.h - Tells a faster candidate from noise -------------*- C++ -*-===//

#ifndef XLAKIT_RUN_TUNE_RACE_H
#define XLAKIT_RUN_TUNE_RACE_H

#include "absl/functional/function_ref.h"

#include <vector>

namespace xlart {

struct RaceResult {
  int winner;
  /// Medians, of runs that took turns.
  double time, defaultTime;
};

/// Returns the fastest of `challengers` if it beats `holder` beyond doubt, and
/// else `holder`. `run` runs one once, and returns its microseconds. Number 0
/// is the default, which is timed in any case.
RaceResult race(int holder, std::vector<int> challengers,
                absl::FunctionRef<double(int)> run);

} // namespace xlart

#endif // XLAKIT_RUN_TUNE_RACE_H
