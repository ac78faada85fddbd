//===- Pipelines.h - Has the driver compile a program's kernels -*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_PIPELINES_H
#define XLAKIT_RUNTIME_LIB_VULKAN_PIPELINES_H

#include "Resources.h"

namespace xlart::vulkan {

struct Pipeline {
  VkDescriptorSetLayout bindings;
  VkPipelineLayout layout;
  VkPipeline handle;
};

/// Returns a pipeline for each of the kernels of `program`. `owner` owns them.
std::vector<Pipeline> makePipelines(Resources &owner, const Program &program);

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_PIPELINES_H
