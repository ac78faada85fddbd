//===- Candidates.h - Compiles a model's kernels one by one -----*- C++ -*-===//

#ifndef XLAKIT_TARGET_VULKAN_CANDIDATES_H
#define XLAKIT_TARGET_VULKAN_CANDIDATES_H

#include "Target/Vulkan/VulkanTarget.h"
#include "Tuning/Candidates.h"

namespace mlir::xlakit::vulkan {

/// Returns the distinct kernels that `offloadToVulkan` would make of `module`.
/// Their candidates are compiled on demand, so the context must live on.
FailureOr<xlart::Candidates> findCandidates(OwningOpRef<ModuleOp> module,
                                            const VulkanOptions &options);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_TARGET_VULKAN_CANDIDATES_H
