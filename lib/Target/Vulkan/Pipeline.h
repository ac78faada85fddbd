//===- Pipeline.h - The stages of --lower-to-vulkan -------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_VULKAN_PIPELINE_H
#define XLAKIT_TARGET_VULKAN_PIPELINE_H

#include "Target/Vulkan/VulkanOptions.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::xlakit::vulkan {

/// After these passes, it is known what runs where, and in which kernels.
void addPlanning(OpPassManager &passes, const VulkanOptions &options);
/// These give the kernels schedules, which cuts some in two.
void addScheduling(OpPassManager &passes, const VulkanOptions &options);
/// These turn them into a GPU program.
void addGeneration(OpPassManager &passes);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_TARGET_VULKAN_PIPELINE_H
