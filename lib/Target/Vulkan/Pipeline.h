//===- Pipeline.h - The second half of --lower-to-vulkan --------*- C++ -*-===//

#ifndef XLAKIT_TARGET_VULKAN_PIPELINE_H
#define XLAKIT_TARGET_VULKAN_PIPELINE_H

#include "Target/Vulkan/VulkanOptions.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::xlakit::vulkan {

/// Adds the passes that turn what `placeOnVulkan` leaves into a GPU program.
void addGeneration(OpPassManager &passes, const VulkanOptions &options);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_TARGET_VULKAN_PIPELINE_H
