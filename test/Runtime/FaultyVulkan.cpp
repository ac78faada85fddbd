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
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <unistd.h>
#include <utility>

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

static void beDiscrete(VkPhysicalDevice device,
                       VkPhysicalDeviceProperties *properties) {
  REAL(vkGetPhysicalDeviceProperties)(device, properties);
  properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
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

// These befall one candidate of `xlakit tune`: the one whose shader is a part
// of the file that the environment variable VICTIM names.

static bool isVictim(const VkShaderModuleCreateInfo &info) {
  const char *path = std::getenv("VICTIM");
  std::ifstream file(path ? path : "", std::ios::binary);
  std::string content(std::istreambuf_iterator<char>(file), {});
  return content.find(reinterpret_cast<const char *>(info.pCode), 0,
                      info.codeSize) != std::string::npos;
}

/// Holds if this thread last made a shader, or bound a pipeline, of the victim.
static thread_local bool isVictimsTurn = false;
static std::map<VkPipeline, bool> victims;

static VkResult noteShader(VkDevice device,
                           const VkShaderModuleCreateInfo *info,
                           const VkAllocationCallbacks *allocator,
                           VkShaderModule *shader) {
  isVictimsTurn = isVictim(*info);
  return REAL(vkCreateShaderModule)(device, info, allocator, shader);
}
template <VkResult (*Strike)()>
static VkResult
buildVictim(VkDevice device, VkPipelineCache cache, uint32_t count,
            const VkComputePipelineCreateInfo *info,
            const VkAllocationCallbacks *allocator, VkPipeline *pipeline) {
  bool isHit = std::exchange(isVictimsTurn, false);
  if (VkResult result = isHit ? Strike() : VK_SUCCESS)
    return result;
  VkResult result = REAL(vkCreateComputePipelines)(device, cache, count, info,
                                                   allocator, pipeline);
  std::scoped_lock lock(mutex);
  victims[*pipeline] = isHit;
  return result;
}
static void notePipeline(VkCommandBuffer commands, VkPipelineBindPoint point,
                         VkPipeline pipeline) {
  REAL(vkCmdBindPipeline)(commands, point, pipeline);
  std::scoped_lock lock(mutex);
  isVictimsTurn = victims[pipeline];
}
static void skipVictim(VkCommandBuffer commands, uint32_t x, uint32_t y,
                       uint32_t z) {
  if (!isVictimsTurn)
    REAL(vkCmdDispatch)(commands, x, y, z);
}
/// A command takes 100 us, but half that in the victim's first `FastRuns`.
template <VkResult (*Strike)(), int FastRuns>
static VkResult timeVictim(VkDevice, VkQueryPool, uint32_t, uint32_t count,
                           size_t, void *ticks, VkDeviceSize,
                           VkQueryResultFlags) {
  static int runs = 0;
  bool isHit = std::exchange(isVictimsTurn, false);
  uint64_t step = isHit && runs++ < FastRuns ? 50'000 : 100'000;
  for (uint32_t i = 0; i < count; ++i)
    static_cast<uint64_t *>(ticks)[i] = i * step;
  return isHit ? Strike() : VK_SUCCESS;
}

static VkResult spare() { return VK_SUCCESS; }
static VkResult loseDevice() { return VK_ERROR_DEVICE_LOST; }
static VkResult crash() { std::abort(); }
static VkResult hang() {
  for (;;)
    pause();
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

template <VkResult (*OnBuild)(), VkResult (*OnRun)(), int FastRuns = INT_MAX>
static Functions rig(Functions more = {}) {
  more.insert({{"vkCreateShaderModule", erase(noteShader)},
               {"vkCreateComputePipelines", erase(buildVictim<OnBuild>)},
               {"vkCmdBindPipeline", erase(notePipeline)},
               {"vkGetQueryPoolResults", erase(timeVictim<OnRun, FastRuns>)}});
  return more;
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
      {"victim-fast", rig<spare, spare>()},
      {"victim-lucky", rig<spare, spare, /*FastRuns=*/22>()},
      {"victim-wrong",
       rig<spare, spare>({{"vkCmdDispatch", erase(skipVictim)}})},
      {"victim-refused", rig<runOutOfMemory, spare>()},
      {"victim-crashes-build", rig<crash, spare>()},
      {"victim-crashes", rig<spare, crash>()},
      {"victim-hangs", rig<spare, hang>()},
      {"victim-lost", rig<spare, loseDevice>()},
      {"discrete", {{"vkGetPhysicalDeviceProperties", erase(beDiscrete)}}},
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
