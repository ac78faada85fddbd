//===- FaultyVulkan.cpp - A libvulkan that fails on request ---------------===//
//
// It passes every call on to the real library, but for the function that the
// environment variable FAULT names.
//
//===----------------------------------------------------------------------===//

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstdlib>
#include <dlfcn.h>
#include <map>
#include <string>

static PFN_vkGetDeviceProcAddr getDeviceFunction;
static PFN_vkQueueSubmit submit;

static VkResult runOutOfMemory() { return VK_ERROR_OUT_OF_DEVICE_MEMORY; }
static void doNothing() {}
static void haveNoFeatures(VkPhysicalDevice,
                           VkPhysicalDeviceFeatures *features) {
  *features = {};
}
static VkResult beOld(uint32_t *version) {
  *version = VK_API_VERSION_1_0;
  return VK_SUCCESS;
}

/// Lets the weights through, so that it is a run that fails.
static VkResult loseDevice(VkQueue queue, uint32_t count,
                           const VkSubmitInfo *info, VkFence fence) {
  static int calls = 0;
  return calls++ == 0 ? submit(queue, count, info, fence)
                      : VK_ERROR_DEVICE_LOST;
}

template <typename Function>
static PFN_vkVoidFunction erase(Function function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

static PFN_vkVoidFunction intercept(const std::string &name,
                                    PFN_vkVoidFunction real);

static PFN_vkVoidFunction getDeviceProcAddr(VkDevice device, const char *name) {
  return intercept(name, getDeviceFunction(device, name));
}

static PFN_vkVoidFunction intercept(const std::string &name,
                                    PFN_vkVoidFunction real) {
  static const std::map<std::string, PFN_vkVoidFunction> faults = {
      {"vkAllocateMemory", erase(runOutOfMemory)},
      {"vkCmdPipelineBarrier", erase(doNothing)},
      {"vkCreateComputePipelines", erase(runOutOfMemory)},
      {"vkEnumerateInstanceVersion", erase(beOld)},
      {"vkGetPhysicalDeviceFeatures", erase(haveNoFeatures)},
      {"vkQueueSubmit", erase(loseDevice)}};
  if (name == "vkGetDeviceProcAddr") {
    getDeviceFunction = reinterpret_cast<PFN_vkGetDeviceProcAddr>(real);
    return erase(getDeviceProcAddr);
  }
  if (name == "vkQueueSubmit")
    submit = reinterpret_cast<PFN_vkQueueSubmit>(real);
  const char *fault = std::getenv("FAULT");
  return fault && name == fault ? faults.at(name) : real;
}

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance,
                                                    const char *name) {
  static auto getFunction = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(REAL_VULKAN, RTLD_NOW), "vkGetInstanceProcAddr"));
  return intercept(name, getFunction(instance, name));
}
