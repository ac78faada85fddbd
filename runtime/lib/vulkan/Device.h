//===- Device.h - A logical device, and its queue ---------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H
#define XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H

#include "Driver.h"

#include <atomic>
#include <mutex>

namespace xlart::vulkan {

/// Threads may share it.
class Device : public DeviceFunctions {
public:
  /// Opens `physical`, which is one of `driver`'s, with just `features`. Or, if
  /// `lent` is not null, takes that if it has them.
  Device(std::shared_ptr<Driver> driver, const PhysicalDevice &physical,
         uint32_t features, const XlakitVulkanDevice *lent);
  Device(const Device &) = delete;
  ~Device();

  VkResult submit(VkCommandBuffer commands, VkFence fence);
  void waitUntilIdle();

  const PhysicalDevice &physical;
  /// True if it is the application's.
  const bool isLent;
  VkDevice handle = VK_NULL_HANDLE;
  /// True once a run has failed, so that new instances take another.
  std::atomic<bool> hasFailed = false;

private:
  void open(uint32_t features);
  void borrow(const XlakitVulkanDevice &lent, uint32_t features);

  std::shared_ptr<Driver> driver;
  VkQueue queue = VK_NULL_HANDLE;
  std::mutex queueMutex;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H
