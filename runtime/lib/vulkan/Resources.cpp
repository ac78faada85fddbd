//===- Resources.cpp - Owns what is made on a device ----------------------===//

#include "Resources.h"

#include <chrono>

using namespace xlart::vulkan;
using Clock = std::chrono::steady_clock;

Resources::~Resources() {
  if (lastRun != VK_SUCCESS)
    device.waitUntilIdle();
  for (; !cleanUps.empty(); cleanUps.pop_back())
    cleanUps.back()();
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

/// Returns the first type that meets `needs`, and has `flags` and room.
static std::optional<uint32_t>
findType(const VkPhysicalDeviceMemoryProperties &all,
         const VkMemoryRequirements &needs, VkMemoryPropertyFlags flags) {
  for (uint32_t i = 0; i < all.memoryTypeCount; ++i) {
    const VkMemoryType &type = all.memoryTypes[i];
    if (needs.memoryTypeBits >> i & 1 &&
        (type.propertyFlags & flags) == flags &&
        all.memoryHeaps[type.heapIndex].size >= needs.size)
      return i;
  }
  return std::nullopt;
}

static std::optional<uint32_t> chooseType(const PhysicalDevice &device,
                                          const VkMemoryRequirements &needs,
                                          Pool use) {
  const VkPhysicalDeviceMemoryProperties &all = device.memory;
  if (use == Pool::Staging) {
    auto cached =
        findType(all, needs, kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    return cached ? cached : findType(all, needs, kMappable);
  }
  auto local = findType(all, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  if (use == Pool::Weights && device.is(VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU))
    return local;
  auto both =
      findType(all, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | kMappable);
  // In a heap of its own, it is a small window that the whole system shares.
  return both && all.memoryTypes[*both].heapIndex ==
                     all.memoryTypes[*local].heapIndex
             ? both
             : local;
}

/// Across a bus, the host's writes beat a copy by the GPU only if the system
/// combines them. Vulkan does not say whether it does, and some virtual
/// machines don't. So this tries, and overwrites the start of `memory`.
static bool isFastToWrite(std::span<char> memory) {
  constexpr size_t kMostBytes = 128 << 10, kLeastBytesPerNanosecond = 5;
  constexpr std::chrono::microseconds kCostOfCopy(2);
  std::vector<char> source(std::min(memory.size(), kMostBytes), 1);
  auto limit = kCostOfCopy + std::chrono::nanoseconds(source.size() /
                                                      kLeastBytesPerNanosecond);
  // The first try may also map the pages.
  for (int i = 0; i < 3; ++i) {
    Clock::time_point start = Clock::now();
    std::ranges::copy(source, memory.begin());
    if (Clock::now() - start < limit)
      return true;
  }
  return false;
}

Buffer Resources::allocate(Pool use, uint64_t bytes) {
  static constexpr const char *kPurposes[] = {"the weights", "the tensors",
                                              "transfers"};
  if (bytes == 0)
    return {};
  std::string text = "allocate " + std::to_string(bytes) + " bytes for " +
                     kPurposes[static_cast<int>(use)];
  const char *action = text.c_str();
  if (bytes > device.physical.maxAllocationBytes)
    check(VK_ERROR_OUT_OF_DEVICE_MEMORY, action);
  Buffer buffer{make(device.vkCreateBuffer, device.vkDestroyBuffer,
                     {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                      .size = bytes,
                      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                               VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT},
                     action)};
  VkMemoryRequirements needs;
  device.vkGetBufferMemoryRequirements(device.handle, buffer.handle, &needs);
  std::optional<uint32_t> type = chooseType(device.physical, needs, use);
  if (!type)
    check(VK_ERROR_OUT_OF_DEVICE_MEMORY, action);
  VkDeviceMemory block = make(device.vkAllocateMemory, device.vkFreeMemory,
                              {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                               .allocationSize = needs.size,
                               .memoryTypeIndex = *type},
                              action);
  check(device.vkBindBufferMemory(device.handle, buffer.handle, block, 0),
        action);

  VkMemoryPropertyFlags flags =
      device.physical.memory.memoryTypes[*type].propertyFlags;
  if ((flags & kMappable) != kMappable)
    return buffer;
  void *data = nullptr;
  VkResult result =
      device.vkMapMemory(device.handle, block, 0, VK_WHOLE_SIZE, 0, &data);
  // A process of 32 bits may have no room, and then copies do the work.
  if (result != VK_SUCCESS && use != Pool::Staging)
    return buffer;
  check(result, action);
  std::span mapped(static_cast<char *>(data), static_cast<size_t>(bytes));
  if (use != Pool::Staging &&
      device.physical.is(VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) &&
      !isFastToWrite(mapped))
    return buffer;
  buffer.data = mapped.data();
  buffer.isCached = flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  return buffer;
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

VkCommandBuffer Resources::makeCommandBuffer() {
  const char *action = "record commands";
  if (!pool) {
    fence = make(device.vkCreateFence, device.vkDestroyFence,
                 {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, action);
    pool = make(device.vkCreateCommandPool, device.vkDestroyCommandPool,
                {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                 .queueFamilyIndex = device.physical.queueFamily},
                action);
  }
  VkCommandBufferAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(device.vkAllocateCommandBuffers(device.handle, &info, &commands),
        action);
  return commands;
}

/// To sleep and be woken takes tens of microseconds, which only a short run
/// notices. So this polls for a while if the last run was short, unless that
/// would take a core from the device itself.
VkResult Resources::wait() {
  constexpr std::chrono::milliseconds kShortRun(2);
  Clock::time_point deadline = Clock::now() + kShortRun;
  VkResult result = VK_NOT_READY;
  if (wasLastRunShort && !device.physical.is(VK_PHYSICAL_DEVICE_TYPE_CPU))
    while (result == VK_NOT_READY && Clock::now() < deadline)
      result = device.vkGetFenceStatus(device.handle, fence);
  if (result == VK_NOT_READY)
    result =
        device.vkWaitForFences(device.handle, 1, &fence, VK_TRUE, UINT64_MAX);
  wasLastRunShort = Clock::now() < deadline;
  return result;
}

void Resources::run(VkCommandBuffer commands) {
  if (lastRun == VK_SUCCESS)
    lastRun = device.submit(commands, fence);
  if (lastRun == VK_SUCCESS)
    lastRun = wait();
  if (lastRun == VK_SUCCESS)
    lastRun = device.vkResetFences(device.handle, 1, &fence);
  if (lastRun != VK_SUCCESS)
    device.noteFailure();
  check(lastRun, "run on the GPU");
}
