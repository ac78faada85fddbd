//===- Functions.h - The part of Vulkan that is used ------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_FUNCTIONS_H
#define XLAKIT_RUNTIME_LIB_VULKAN_FUNCTIONS_H

#include <vulkan/vulkan_core.h>

// clang-format off
#define XLART_INSTANCE_FUNCTIONS(X)                                            \
  X(vkCreateDevice)                                                            \
  X(vkDestroyInstance)                                                         \
  X(vkEnumerateDeviceExtensionProperties)                                      \
  X(vkEnumeratePhysicalDevices)                                                \
  X(vkGetDeviceProcAddr)                                                       \
  X(vkGetPhysicalDeviceFeatures2)                                              \
  X(vkGetPhysicalDeviceMemoryProperties)                                       \
  X(vkGetPhysicalDeviceProperties)                                             \
  X(vkGetPhysicalDeviceProperties2)                                            \
  X(vkGetPhysicalDeviceQueueFamilyProperties)

#define XLART_DEVICE_FUNCTIONS(X)                                              \
  X(vkAllocateCommandBuffers) X(vkAllocateDescriptorSets)                      \
  X(vkAllocateMemory) X(vkFreeMemory) X(vkMapMemory)                           \
  X(vkBeginCommandBuffer) X(vkEndCommandBuffer)                                \
  X(vkBindBufferMemory) X(vkGetBufferMemoryRequirements)                       \
  X(vkCmdBindDescriptorSets) X(vkCmdBindPipeline) X(vkCmdDispatch)             \
  X(vkCmdCopyBuffer) X(vkCmdPipelineBarrier)                                   \
  X(vkCmdResetQueryPool) X(vkCmdWriteTimestamp) X(vkGetQueryPoolResults)       \
  X(vkCreateBuffer) X(vkDestroyBuffer)                                         \
  X(vkCreateCommandPool) X(vkDestroyCommandPool)                               \
  X(vkCreateComputePipelines) X(vkDestroyPipeline)                             \
  X(vkCreateDescriptorPool) X(vkDestroyDescriptorPool)                         \
  X(vkCreateDescriptorSetLayout) X(vkDestroyDescriptorSetLayout)               \
  X(vkCreateFence) X(vkDestroyFence)                                           \
  X(vkCreatePipelineCache) X(vkDestroyPipelineCache) X(vkGetPipelineCacheData) \
  X(vkCreatePipelineLayout) X(vkDestroyPipelineLayout)                         \
  X(vkCreateQueryPool) X(vkDestroyQueryPool)                                   \
  X(vkCreateShaderModule) X(vkDestroyShaderModule)                             \
  X(vkDestroyDevice) X(vkGetDeviceQueue) X(vkUpdateDescriptorSets)             \
  X(vkGetFenceStatus) X(vkResetFences) X(vkWaitForFences)                      \
  X(vkQueueSubmit) X(vkQueueWaitIdle)
// clang-format on

namespace xlart::vulkan {

/// VK_KHR_cooperative_matrix, which is later than the oldest headers that the
/// runtime builds with.
namespace matrix {

constexpr char kExtension[] = "VK_KHR_cooperative_matrix";
constexpr uint32_t kSubgroupScope = 3;

struct Features {
  static constexpr auto kType = static_cast<VkStructureType>(1000506000);
  VkStructureType sType;
  void *pNext;
  VkBool32 cooperativeMatrix, cooperativeMatrixRobustBufferAccess;
};

struct Properties {
  VkStructureType sType = static_cast<VkStructureType>(1000506001);
  void *pNext;
  uint32_t m, n, k, leftType, rightType, addendType, resultType;
  VkBool32 saturates;
  uint32_t scope;
};

using GetProperties = VkResult(VKAPI_PTR *)(VkPhysicalDevice, uint32_t *,
                                            Properties *);

} // namespace matrix

// An application's instance and device have functions of their own, so none is
// a global.
#define XLART_DECLARE(name) PFN_##name name = nullptr;
#define XLART_LOAD(name) name = reinterpret_cast<PFN_##name>(get(handle, #name));

struct InstanceFunctions {
  XLART_INSTANCE_FUNCTIONS(XLART_DECLARE)
  matrix::GetProperties getMatrixProperties = nullptr;

  void load(PFN_vkGetInstanceProcAddr get, VkInstance handle) {
    XLART_INSTANCE_FUNCTIONS(XLART_LOAD)
    getMatrixProperties = reinterpret_cast<matrix::GetProperties>(
        get(handle, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  }
};

struct DeviceFunctions {
  XLART_DEVICE_FUNCTIONS(XLART_DECLARE)

  void load(PFN_vkGetDeviceProcAddr get, VkDevice handle) {
    XLART_DEVICE_FUNCTIONS(XLART_LOAD)
  }
};

#undef XLART_DECLARE
#undef XLART_LOAD

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_FUNCTIONS_H
