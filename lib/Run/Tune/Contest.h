//===- Contest.h - Checks and times a kernel's candidates -------*- C++ -*-===//

#ifndef XLAKIT_RUN_TUNE_CONTEST_H
#define XLAKIT_RUN_TUNE_CONTEST_H

#include "Run/Tune/Race.h"
#include "Tuning/Candidates.h"

#include "absl/status/status.h"

namespace xlart {

/// Some candidates for one kernel, which are on the device together.
struct Contest {
  struct Entrant {
    /// A position in the kernel's `schedules`.
    size_t schedule;
    std::string program;
    /// Why it is out, or "".
    std::string problem = {};
  };

  const TunableKernel *kernel;
  /// The first is the default, whose numbers the others must give.
  std::vector<Entrant> entrants;
  /// The best so far. Only those after it are new.
  int holder = 0;

  /// There is none if the default has a problem.
  RaceResult result = {};
  /// Holds if no values were found that would show a wrong candidate.
  bool isUncheckable = false;
};

/// Holds each contest in turn, and hands it to `report`, which says whether to
/// go on. That happens in another process, so an entrant that crashes the
/// driver, loses the device, or hangs for `timeout` seconds, only drops out.
void holdContests(std::span<Contest> contests, int32_t device, double timeout,
                  absl::FunctionRef<bool(const Contest &)> report);

} // namespace xlart

#endif // XLAKIT_RUN_TUNE_CONTEST_H
