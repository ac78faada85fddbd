//===- vulkan.h - Runs models on the application's own GPU --------*- C -*-===//
//
// For a program that uses Vulkan itself, and whose tensors, such as a camera's
// frames, are on the GPU already.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_VULKAN_H
#define XLAKIT_VULKAN_H

#include "xlakit/runtime.h"

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this header is C.

/// The handles must outlive the instances that are made on them.
typedef struct XlakitVulkanDevice {
  PFN_vkGetInstanceProcAddr getInstanceProcAddr;
  VkInstance instance;
  /// As in the instance's `VkApplicationInfo`: 1.1 or later.
  uint32_t apiVersion;
  VkPhysicalDevice physicalDevice;
  VkDevice device;
  /// What `device` was made with. It is read only while an instance is made, to
  /// see that the features which the model needs are enabled.
  const VkDeviceCreateInfo *createInfo;
  /// A queue that computes, and its family. No other thread may use it while a
  /// call makes, runs or destroys an instance on it.
  VkQueue queue;
  uint32_t queueFamily;
} XlakitVulkanDevice;

/// The place of a dense, row-major tensor. `bytes` is the room that it has.
typedef struct XlakitVulkanBuffer {
  /// Has the usages TRANSFER_SRC and, for an output, TRANSFER_DST. With
  /// VK_NULL_HANDLE, the tensor lies in the host's memory instead.
  VkBuffer buffer;
  VkDeviceSize offset;
  VkDeviceSize bytes;
} XlakitVulkanBuffer;

// NOLINTEND(modernize-use-using)

/// As `xlakitInstanceCreate`, but runs the model's GPU ops on `device`.
XLAKIT_API XlakitStatus xlakitInstanceCreateOnVulkan(
    const XlakitModel *model, int32_t threads, const XlakitVulkanDevice *device,
    XlakitInstance **instance);

/// As `xlakitInstanceRun`, for an instance of the call above, but a tensor that
/// has a buffer is read or written there. Its entry in `inputs` is ignored, and
/// that in `outputs` gets NULL data. An array of buffers may be NULL for none,
/// and `inputs` may be if all have buffers. A buffer is refused for a tensor
/// that an op on the host uses, and for an output that overlaps another tensor.
///
/// The run follows all that was submitted to the queue, and has ended when the
/// call returns. It needs no barrier of yours, before or after.
XLAKIT_API XlakitStatus xlakitInstanceRunOnVulkan(
    XlakitInstance *instance, int32_t signature, const XlakitTensor *inputs,
    const XlakitVulkanBuffer *inputBuffers, int32_t inputCount,
    XlakitTensor *outputs, const XlakitVulkanBuffer *outputBuffers,
    int32_t outputCount);

#ifdef __cplusplus
}
#endif

#endif // XLAKIT_VULKAN_H
