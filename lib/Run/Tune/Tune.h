//===- Tune.h - Finds the best schedules on a device ------------*- C++ -*-===//

#ifndef XLAKIT_RUN_TUNE_TUNE_H
#define XLAKIT_RUN_TUNE_TUNE_H

#include "OutputWriter.h"
#include "Tuning/Candidates.h"

#include "absl/status/statusor.h"

namespace xlart {

struct TuneOptions {
  /// The tuning file. If it is there, tuning goes on from what it holds.
  std::string output;
  OutputWriter writer;
  int device = -1;
  /// In seconds: when to start nothing new, and when a candidate has hung.
  double budget = 60, timeout = 30;
};

/// Tries candidates until the budget is spent, and writes the tuning file after
/// each few. Returns the lines to print. Like `Worker`, it needs a process that
/// has not opened Vulkan.
absl::StatusOr<std::string> tune(const Candidates &candidates,
                                 const TuneOptions &options);

} // namespace xlart

#endif // XLAKIT_RUN_TUNE_TUNE_H
