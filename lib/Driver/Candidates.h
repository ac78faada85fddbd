//===- Candidates.h - What there is to tune in a model ----------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_CANDIDATES_H
#define XLAKIT_DRIVER_CANDIDATES_H

#include "Driver/Model.h"
#include "Tuning/Candidates.h"

namespace mlir::xlakit {

/// `options` must come from `resolveDescription`. The result is of use for as
/// long as `model` lives.
absl::StatusOr<xlart::Candidates> findCandidates(const Model &model,
                                                 const VulkanOptions &options);

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_CANDIDATES_H
