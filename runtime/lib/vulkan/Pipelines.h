//===- Pipelines.h - Has the driver compile a program's kernels -*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_PIPELINES_H
#define XLAKIT_RUNTIME_LIB_VULKAN_PIPELINES_H

#include "Device.h"

namespace xlart::vulkan {

struct Pipeline {
  VkDescriptorSetLayout bindings;
  VkPipelineLayout layout;
  VkPipeline handle;
};

/// Returns a pipeline for each of the kernels of `program`. `device` owns them.
std::vector<Pipeline> makePipelines(Device &device,
                                    const abi::vulkan::Program &program);

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_PIPELINES_H
