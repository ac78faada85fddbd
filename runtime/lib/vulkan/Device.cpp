//===- Device.cpp - A logical device, and what is made on it --------------===//

#include "Device.h"

using namespace xlart::vulkan;

void Device::open(bool withInt64) {
  float priority = 1;
  VkDeviceQueueCreateInfo queues{.sType =
                                     VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                 .queueFamilyIndex = physical.queueFamily,
                                 .queueCount = 1,
                                 .pQueuePriorities = &priority};
  VkPhysicalDeviceFeatures features{.shaderInt64 = withInt64};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queues,
                          .pEnabledFeatures = &features};
  VkDevice opened = VK_NULL_HANDLE;
  check(vkCreateDevice(physical.handle, &info, nullptr, &opened),
        "open the GPU");
  volkLoadDeviceTable(this, handle = opened);
  vkGetDeviceQueue(handle, physical.queueFamily, 0, &queue);
  pool = make(vkCreateCommandPool, vkDestroyCommandPool,
              {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
               .queueFamilyIndex = physical.queueFamily},
              "open the GPU");
  fence = make(vkCreateFence, vkDestroyFence,
               {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "open the GPU");
}

Device::~Device() {
  if (!handle)
    return;
  vkDeviceWaitIdle(handle);
  for (; !cleanUps.empty(); cleanUps.pop_back())
    cleanUps.back()();
  vkDestroyDevice(handle, nullptr);
}

/// Returns the first type that meets `needs`, and has `flags` and room, or -1.
static int findMemory(const PhysicalDevice &device,
                      const VkMemoryRequirements &needs,
                      VkMemoryPropertyFlags flags) {
  for (uint32_t i = 0; i < device.memory.memoryTypeCount; ++i) {
    const VkMemoryType &type = device.memory.memoryTypes[i];
    if (needs.memoryTypeBits >> i & 1 &&
        (type.propertyFlags & flags) == flags &&
        device.memory.memoryHeaps[type.heapIndex].size >= needs.size)
      return static_cast<int>(i);
  }
  return -1;
}

Buffer Device::allocate(uint64_t bytes, bool forHost, const char *purpose) {
  if (bytes == 0)
    return {};
  std::string text =
      "allocate " + std::to_string(bytes) + " bytes for " + purpose;
  const char *action = text.c_str();
  if (bytes > physical.maxAllocationBytes)
    check(VK_ERROR_OUT_OF_DEVICE_MEMORY, action);
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                             VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                             (forHost ? 0 : VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  Buffer buffer{make(vkCreateBuffer, vkDestroyBuffer,
                     {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                      .size = bytes,
                      .usage = usage},
                     action)};
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(handle, buffer.handle, &needs);
  VkMemoryPropertyFlags flags = forHost
                                    ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                          VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
                                    : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  // The host reads uncached memory very slowly.
  int type =
      findMemory(physical, needs,
                 flags | (forHost ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : 0));
  if (type < 0)
    type = findMemory(physical, needs, flags);
  if (type < 0)
    check(VK_ERROR_OUT_OF_DEVICE_MEMORY, action);
  VkDeviceMemory memory = make(vkAllocateMemory, vkFreeMemory,
                               {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                .allocationSize = needs.size,
                                .memoryTypeIndex = static_cast<uint32_t>(type)},
                               action);
  check(vkBindBufferMemory(handle, buffer.handle, memory, 0), action);
  void *data = nullptr;
  if (forHost)
    check(vkMapMemory(handle, memory, 0, VK_WHOLE_SIZE, 0, &data), action);
  buffer.data = static_cast<char *>(data);
  return buffer;
}

VkCommandBuffer
Device::record(const std::function<void(VkCommandBuffer)> &body) {
  const char *action = "record commands";
  VkCommandBufferAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(handle, &info, &commands), action);
  VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin), action);
  body(commands);
  check(vkEndCommandBuffer(commands), action);
  return commands;
}

void Device::run(VkCommandBuffer commands) {
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &commands};
  if (lastRun == VK_SUCCESS)
    lastRun = vkQueueSubmit(queue, 1, &info, fence);
  if (lastRun == VK_SUCCESS)
    lastRun = vkWaitForFences(handle, 1, &fence, VK_TRUE, UINT64_MAX);
  if (lastRun == VK_SUCCESS)
    lastRun = vkResetFences(handle, 1, &fence);
  check(lastRun, "run on the GPU");
}
