//===- Candidates.h - The schedules worth comparing -------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_CANDIDATES_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_CANDIDATES_H

#include "Dialect/Vulkan/Transforms/Workload.h"

namespace mlir::xlakit::vulkan {

using ScheduleVisitor = function_ref<void(const Schedule &)>;

/// Visits schedules for the last phase of a kernel. `sharedRows` is what
/// `countSharedRows` gives. Some of them may not fit.
void visitCandidates(const Workload &workload, int64_t sharedRows,
                     const Device &device, ScheduleVisitor visit);

/// The same for an earlier phase, which has the threads and the rows of a block
/// of `last`.
void visitSharedCandidates(const Workload &workload, const Schedule &last,
                           const Device &device, ScheduleVisitor visit);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_CANDIDATES_H
