//===- FaultyVulkan.cpp - A libvulkan that fails on request ---------------===//
//
// It passes every call on to the real library, but for those of the fault that
// the environment variable FAULT names. Some faults only make the device look
// like one of another kind.
//
//===----------------------------------------------------------------------===//

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <string>

static std::mutex mutex;
static std::map<std::string, PFN_vkVoidFunction> reals;

static PFN_vkVoidFunction getReal(const char *name) {
  std::scoped_lock lock(mutex);
  return reals.at(name);
}
#define REAL(name) reinterpret_cast<PFN_##name>(getReal(#name))

static VkResult runOutOfMemory() { return VK_ERROR_OUT_OF_DEVICE_MEMORY; }
static void doNothing() {}

template <uint32_t Version>
static VkResult giveVersion(uint32_t *version) {
  *version = Version;
  return VK_SUCCESS;
}

static VkResult loseDeviceOnce(VkQueue queue, uint32_t count,
                               const VkSubmitInfo *info, VkFence fence) {
  static std::atomic<bool> wasLost = false;
  return wasLost.exchange(true) ? REAL(vkQueueSubmit)(queue, count, info, fence)
                                : VK_ERROR_DEVICE_LOST;
}

static void haveLeastLimits(VkPhysicalDevice device,
                            VkPhysicalDeviceProperties *properties) {
  REAL(vkGetPhysicalDeviceProperties)(device, properties);
  properties->limits.maxComputeSharedMemorySize = 16384;
  properties->limits.maxComputeWorkGroupInvocations = 128;
}

/// Lavapipe has one type of memory, which is all things. This makes it two: one
/// for the host, and one with `Flags` for the device.
template <VkMemoryPropertyFlags Flags>
static void haveOwnMemory(VkPhysicalDevice device,
                          VkPhysicalDeviceMemoryProperties *memory) {
  REAL(vkGetPhysicalDeviceMemoryProperties)(device, memory);
  memory->memoryTypes[0].propertyFlags &= ~VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  memory->memoryTypes[1] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | Flags, 0};
  memory->memoryTypeCount = 2;
}
static void takeBothTypes(VkDevice device, VkBuffer buffer,
                          VkMemoryRequirements *needs) {
  REAL(vkGetBufferMemoryRequirements)(device, buffer, needs);
  needs->memoryTypeBits = 3;
}
static VkResult allocateOneType(VkDevice device,
                                const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator,
                                VkDeviceMemory *memory) {
  VkMemoryAllocateInfo first = *info;
  first.memoryTypeIndex = 0;
  return REAL(vkAllocateMemory)(device, &first, allocator, memory);
}

// With any fault, these say what the runtime asks for, on standard error.

static VkResult logDevice(VkPhysicalDevice physical,
                          const VkDeviceCreateInfo *info,
                          const VkAllocationCallbacks *allocator,
                          VkDevice *device) {
  std::fprintf(stderr, "vulkan: device\n");
  for (uint32_t i = 0; i < info->enabledExtensionCount; ++i)
    std::fprintf(stderr, "vulkan: extension %s\n",
                 info->ppEnabledExtensionNames[i]);
  return REAL(vkCreateDevice)(physical, info, allocator, device);
}
static void logCopy(VkCommandBuffer commands, VkBuffer source, VkBuffer target,
                    uint32_t count, const VkBufferCopy *regions) {
  std::fprintf(stderr, "vulkan: copy %d\n", static_cast<int>(regions->size));
  REAL(vkCmdCopyBuffer)(commands, source, target, count, regions);
}
static VkResult logCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                         const VkAllocationCallbacks *allocator,
                         VkPipelineCache *cache) {
  std::fprintf(stderr, "vulkan: cache %s\n",
               info->initialDataSize ? "warm" : "cold");
  return REAL(vkCreatePipelineCache)(device, info, allocator, cache);
}

template <typename Function>
static PFN_vkVoidFunction erase(Function function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real);

static PFN_vkVoidFunction getDeviceProcAddr(VkDevice device, const char *name) {
  return intercept(name, REAL(vkGetDeviceProcAddr)(device, name));
}

using Functions = std::map<std::string, PFN_vkVoidFunction>;

template <VkMemoryPropertyFlags Flags>
static Functions splitMemory() {
  return {{"vkGetPhysicalDeviceMemoryProperties", erase(haveOwnMemory<Flags>)},
          {"vkGetBufferMemoryRequirements", erase(takeBothTypes)},
          {"vkAllocateMemory", erase(allocateOneType)}};
}

static Functions chooseFunctions() {
  const std::map<std::string, Functions> faults = {
      {"none", {}},
      {"no-barriers", {{"vkCmdPipelineBarrier", erase(doNothing)}}},
      {"no-features", {{"vkGetPhysicalDeviceFeatures2", erase(doNothing)}}},
      {"no-memory", {{"vkAllocateMemory", erase(runOutOfMemory)}}},
      {"no-pipelines", {{"vkCreateComputePipelines", erase(runOutOfMemory)}}},
      {"lost", {{"vkQueueSubmit", erase(loseDeviceOnce)}}},
      {"least-limits",
       {{"vkGetPhysicalDeviceProperties", erase(haveLeastLimits)}}},
      {"vulkan-1.0",
       {{"vkEnumerateInstanceVersion",
         erase(giveVersion<VK_API_VERSION_1_0>)}}},
      {"vulkan-1.1",
       {{"vkEnumerateInstanceVersion",
         erase(giveVersion<VK_API_VERSION_1_1>)}}},
      {"hidden-memory", splitMemory<0>()},
      {"uncached-memory", splitMemory<VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT>()}};
  const char *fault = std::getenv("FAULT");
  Functions functions = faults.at(fault ? fault : "none");
  functions.insert({{"vkGetDeviceProcAddr", erase(getDeviceProcAddr)},
                    {"vkCreateDevice", erase(logDevice)},
                    {"vkCmdCopyBuffer", erase(logCopy)},
                    {"vkCreatePipelineCache", erase(logCache)}});
  return functions;
}

static PFN_vkVoidFunction intercept(const char *name, PFN_vkVoidFunction real) {
  static const Functions functions = chooseFunctions();
  std::scoped_lock lock(mutex);
  reals[name] = real;
  auto found = functions.find(name);
  return found == functions.end() ? real : found->second;
}

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                    const char *name) {
  static auto getFunction = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(REAL_VULKAN, RTLD_NOW), "vkGetInstanceProcAddr"));
  return intercept(name, getFunction(instance, name));
}
