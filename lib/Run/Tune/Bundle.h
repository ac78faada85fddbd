//===- Bundle.h - Candidates, for a device with no compiler -----*- C++ -*-===//

#ifndef XLAKIT_RUN_TUNE_BUNDLE_H
#define XLAKIT_RUN_TUNE_BUNDLE_H

#include "Run/Tune/Tune.h"

namespace xlart {

/// Writes all of `candidates` to `options.output`. Returns the lines to print.
absl::StatusOr<std::string> writeBundle(const Candidates &candidates,
                                        const TuneOptions &options);

/// Returns true if the file at `path` starts as a bundle does.
bool isBundle(const std::string &path);

/// As `tune`, with the candidates of the bundle at `path`.
absl::StatusOr<std::string> tuneBundle(const std::string &path,
                                       TuneOptions options);

} // namespace xlart

#endif // XLAKIT_RUN_TUNE_BUNDLE_H
