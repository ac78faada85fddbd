//===- LoadedCandidate.h - A candidate on the device ------------*- C++ -*-===//

#ifndef XLAKIT_RUN_TUNE_LOADEDCANDIDATE_H
#define XLAKIT_RUN_TUNE_LOADEDCANDIDATE_H

#include "Run/Array.h"
#include "Tuning/Candidates.h"

#include "absl/status/statusor.h"

namespace xlart {

/// Runs a GPU program as a model of its own. Its host code is here, so that
/// candidates are the same for any CPU.
class LoadedCandidate {
public:
  LoadedCandidate() = default;
  LoadedCandidate(const LoadedCandidate &) = delete;
  ~LoadedCandidate();

  /// `program` must outlive this.
  absl::Status load(const std::string &program, int32_t device);
  /// Returns how long the device took, in microseconds.
  absl::StatusOr<double> run(CandidatePart part, std::span<Array> tensors = {});

private:
  XlakitModel *model = nullptr;
  XlakitInstance *instance = nullptr;
  /// Of the run in progress.
  CandidatePart part = CandidatePart::Run;
  std::vector<void *> buffers;
  int64_t nanoseconds = 0;
};

} // namespace xlart

#endif // XLAKIT_RUN_TUNE_LOADEDCANDIDATE_H
