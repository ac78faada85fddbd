//===- Pipelines.cpp - Has the driver compile a program's kernels ---------===//

#include "Pipelines.h"

#include "ElfImage.h"
#include "HostCPU.h"
#include "PipelineCache.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <system_error>
#include <thread>

using namespace xlart;
using namespace xlart::vulkan;
using abi::vulkan::Kernel;

static constexpr char kAction[] = "build a kernel";

/// Returns a pipeline that lacks only its handle.
static Pipeline makeLayout(Resources &owner, uint32_t bindingCount) {
  const Device &device = owner.device;
  std::vector<VkDescriptorSetLayoutBinding> bindings(bindingCount);
  for (uint32_t i = 0; i < bindingCount; ++i)
    bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                   VK_SHADER_STAGE_COMPUTE_BIT};
  Pipeline pipeline{owner.make(
      device.vkCreateDescriptorSetLayout, device.vkDestroyDescriptorSetLayout,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
       .bindingCount = bindingCount,
       .pBindings = bindings.data()},
      kAction)};
  pipeline.layout =
      owner.make(device.vkCreatePipelineLayout, device.vkDestroyPipelineLayout,
                 {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                  .setLayoutCount = 1,
                  .pSetLayouts = &pipeline.bindings},
                 kAction);
  return pipeline;
}

/// Any thread may call this, so it neither throws nor changes `device`.
static VkResult compile(const Device &device, const Program &program,
                        const Kernel &kernel, VkPipelineCache cache,
                        Pipeline &pipeline) noexcept {
  std::span<const uint32_t> code = program.read(kernel.code);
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
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      .sType =
          VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = kernel.subgroupSize};
  if (kernel.subgroupSize) {
    info.stage.flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    // A device that can't be asked has only that size.
    if (device.physical.subgroups.requiredSubgroupSizeStages &
        VK_SHADER_STAGE_COMPUTE_BIT)
      info.stage.pNext = &subgroups;
  }
  VkResult result = device.vkCreateComputePipelines(
      device.handle, cache, 1, &info, nullptr, &pipeline.handle);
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

static uint64_t getChecksum(const Program &program,
                            std::span<const Kernel> kernels) {
  uint64_t sum = program.features;
  for (const Kernel &kernel : kernels) {
    std::span<const uint32_t> code = program.read(kernel.code);
    sum = abi::getChecksum(
        {reinterpret_cast<const char *>(code.data()), code.size_bytes()},
        sum + kernel.subgroupSize);
  }
  return sum;
}

static void save(const Device &device, VkPipelineCache cache,
                 const PipelineCache &file) {
  size_t bytes = 0;
  device.vkGetPipelineCacheData(device.handle, cache, &bytes, nullptr);
  std::string data(bytes, '\0');
  if (device.vkGetPipelineCacheData(device.handle, cache, &bytes,
                                    data.data()) == VK_SUCCESS)
    file.write({data.data(), bytes});
}

std::vector<Pipeline> vulkan::makePipelines(Resources &owner,
                                            const Program &program) {
  Device &device = owner.device;
  std::vector<Kernel> kernels = program.read(program.kernels);
  std::map<uint64_t, Pipeline> byBindings;
  std::vector<Pipeline> pipelines;
  for (const Kernel &kernel : kernels) {
    Pipeline &pipeline = byBindings[kernel.bindings];
    if (!pipeline.layout)
      pipeline = makeLayout(owner, kernel.bindings);
    pipelines.push_back(pipeline);
  }

  PipelineCache file(device.physical, getChecksum(program, kernels));
  std::string stored = file.read();
  Resources temporary(device);
  VkPipelineCache cache = VK_NULL_HANDLE;
  if (file.isOn())
    cache = temporary.make(
        device.vkCreatePipelineCache, device.vkDestroyPipelineCache,
        {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
         .initialDataSize = stored.size(),
         .pInitialData = stored.empty() ? nullptr : stored.data()},
        kAction);
  VkResult result = forEachInParallel(kernels.size(), [&](size_t i) {
    return compile(device, program, kernels[i], cache, pipelines[i]);
  });
  for (const Pipeline &pipeline : pipelines)
    owner.own(pipeline.handle, device.vkDestroyPipeline);
  check(result, kAction);
  if (cache && stored.empty())
    save(device, cache, file);
  return pipelines;
}
