//===- Commands.h - Records copies and dispatches ---------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_COMMANDS_H
#define XLAKIT_RUNTIME_LIB_VULKAN_COMMANDS_H

#include "Pipelines.h"

namespace xlart::vulkan {

/// An `abi::vulkan::Command`, on the handles of one instance.
struct Step {
  bool needsBarrier;
  /// Null for a copy.
  const Pipeline *pipeline;
  VkDescriptorSet bindings;
  uint32_t workgroups[2];
  /// Of a copy. With no bytes, the step does nothing.
  VkDescriptorBufferInfo source, target;
};

/// Fills `commands` with `steps`, after which the host and any later commands
/// can read what they wrote. On an application's device, they also wait for all
/// earlier ones. With `timestamps`, they run one by one, and that pool gets the
/// time before the first and after each.
void record(const Device &device, VkCommandBuffer commands,
            std::span<const Step> steps,
            VkQueryPool timestamps = VK_NULL_HANDLE);

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_COMMANDS_H
