//===- Commands.cpp - Records copies and dispatches -----------------------===//

#include "Commands.h"

#include <utility>

using namespace xlart;
using namespace xlart::vulkan;

namespace {
/// One side of a barrier.
struct Scope {
  VkPipelineStageFlags stages = 0;
  VkAccessFlags reads = 0, writes = 0;

  Scope operator|(Scope other) const {
    return {stages | other.stages, reads | other.reads, writes | other.writes};
  }
};
} // namespace

static constexpr Scope kKernels{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                VK_ACCESS_SHADER_READ_BIT,
                                VK_ACCESS_SHADER_WRITE_BIT};
static constexpr Scope kCopies{VK_PIPELINE_STAGE_TRANSFER_BIT,
                               VK_ACCESS_TRANSFER_READ_BIT,
                               VK_ACCESS_TRANSFER_WRITE_BIT};
static constexpr Scope kHost{VK_PIPELINE_STAGE_HOST_BIT,
                             VK_ACCESS_HOST_READ_BIT};
static constexpr Scope kAll{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                            VK_ACCESS_MEMORY_READ_BIT,
                            VK_ACCESS_MEMORY_WRITE_BIT};

static Scope getScope(const Step &step) {
  return step.pipeline ? kKernels : step.source.range ? kCopies : Scope();
}

static void addBarrier(const Device &device, VkCommandBuffer commands,
                       Scope before, Scope after) {
  VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                          .srcAccessMask = before.writes,
                          .dstAccessMask = after.reads | after.writes};
  device.vkCmdPipelineBarrier(commands, before.stages, after.stages, 0, 1,
                              &barrier, 0, nullptr, 0, nullptr);
}

static void addStep(const Device &device, VkCommandBuffer commands,
                    const Step &step) {
  if (step.pipeline) {
    device.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                             step.pipeline->handle);
    device.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                   step.pipeline->layout, 0, 1, &step.bindings,
                                   0, nullptr);
    device.vkCmdDispatch(commands, step.workgroups[0], step.workgroups[1], 1);
  } else if (step.source.range) {
    VkBufferCopy region{step.source.offset, step.target.offset,
                        step.source.range};
    device.vkCmdCopyBuffer(commands, step.source.buffer, step.target.buffer, 1,
                           &region);
  }
}

void vulkan::record(const Device &device, VkCommandBuffer commands,
                    std::span<const Step> steps, VkQueryPool timestamps) {
  const char *action = "record commands";
  VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(device.vkBeginCommandBuffer(commands, &begin), action);
  if (device.isLent)
    addBarrier(device, commands, kAll, kKernels | kCopies);
  auto addTimestamp = [&](size_t number) {
    if (timestamps)
      device.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                 timestamps, number);
  };
  if (timestamps)
    device.vkCmdResetQueryPool(commands, timestamps, 0, steps.size() + 1);
  addTimestamp(0);

  // A barrier names only the stages of the steps next to it, as far as the
  // barriers before and after. Those chain, and so order all the rest.
  Scope before, all;
  for (size_t first = 0, end = 0; first < steps.size(); first = end) {
    Scope after = getScope(steps[first]);
    for (end = first + 1;
         end < steps.size() && !steps[end].needsBarrier && !timestamps; ++end)
      after = after | getScope(steps[end]);
    if (after.stages && before.stages)
      addBarrier(device, commands, before, after);
    if (after.stages)
      before = after;
    all = all | after;
    for (const Step &step : steps.subspan(first, end - first))
      addStep(device, commands, step);
    addTimestamp(end);
  }
  if (all.stages)
    addBarrier(device, commands, all,
               kHost | (device.isLent ? kAll : kKernels | kCopies));
  check(device.vkEndCommandBuffer(commands), action);
}
