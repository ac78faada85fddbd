//===- Pipelines.cpp - Has the driver compile a program's kernels ---------===//

#include "Pipelines.h"

#include "HostCPU.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <system_error>
#include <thread>

using namespace xlart;
using namespace xlart::vulkan;
using namespace xlart::abi::vulkan;

static constexpr char kAction[] = "build a kernel";

/// Returns a pipeline that lacks only its handle.
static Pipeline makeLayout(Device &device, uint32_t bindingCount) {
  std::vector<VkDescriptorSetLayoutBinding> bindings(bindingCount);
  for (uint32_t i = 0; i < bindingCount; ++i)
    bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                   VK_SHADER_STAGE_COMPUTE_BIT};
  Pipeline pipeline{device.make(
      device.vkCreateDescriptorSetLayout, device.vkDestroyDescriptorSetLayout,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
       .bindingCount = bindingCount,
       .pBindings = bindings.data()},
      kAction)};
  pipeline.layout =
      device.make(device.vkCreatePipelineLayout, device.vkDestroyPipelineLayout,
                  {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                   .setLayoutCount = 1,
                   .pSetLayouts = &pipeline.bindings},
                  kAction);
  return pipeline;
}

/// Any thread may call this, so it neither throws nor changes `device`.
static VkResult compile(const Device &device, std::span<const uint32_t> code,
                        Pipeline &pipeline) noexcept {
  VkShaderModuleCreateInfo source{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = code.size_bytes(),
      .pCode = code.data()};
  VkShaderModule shader = VK_NULL_HANDLE;
  if (VkResult result =
          device.vkCreateShaderModule(device.handle, &source, nullptr, &shader))
    return result;
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader,
                .pName = "main"},
      .layout = pipeline.layout};
  VkResult result = device.vkCreateComputePipelines(
      device.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline.handle);
  device.vkDestroyShaderModule(device.handle, shader, nullptr);
  return result;
}

/// Calls `work` on each number below `count`, on all CPUs, until one fails.
template <typename Work>
static VkResult forEachInParallel(size_t count, Work work) {
  std::atomic<size_t> next = 0;
  std::atomic<VkResult> failure = VK_SUCCESS;
  auto takeTurns = [&] {
    for (size_t i = next++; i < count && failure == VK_SUCCESS; i = next++)
      if (VkResult result = work(i); result < VK_SUCCESS)
        failure = result;
  };
  std::vector<std::jthread> helpers;
  try {
    for (size_t i = std::min<size_t>(countAvailableCPUs(), count); i > 1; --i)
      helpers.emplace_back(takeTurns);
  } catch (const std::system_error &) { // NOLINT(bugprone-empty-catch)
    // The threads that did start do all the work.
  }
  takeTurns();
  helpers.clear();
  return failure;
}

std::vector<Pipeline> vulkan::makePipelines(Device &device,
                                            const Program &program) {
  std::span<const Kernel> kernels = program.kernels.in(program);
  std::map<uint64_t, Pipeline> byBindings;
  std::vector<Pipeline> pipelines;
  for (const Kernel &kernel : kernels) {
    Pipeline &pipeline = byBindings[kernel.bindings];
    if (!pipeline.layout)
      pipeline = makeLayout(device, kernel.bindings);
    pipelines.push_back(pipeline);
  }
  VkResult result = forEachInParallel(kernels.size(), [&](size_t i) {
    return compile(device, kernels[i].code.in(program), pipelines[i]);
  });
  for (const Pipeline &pipeline : pipelines)
    device.own(pipeline.handle, device.vkDestroyPipeline);
  check(result, kAction);
  return pipelines;
}
