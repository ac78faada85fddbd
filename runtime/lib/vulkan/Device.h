//===- Device.h - A logical device, and its queue ---------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H
#define XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H

#include "Driver.h"
#include "GPU.h"

#include <atomic>
#include <mutex>

namespace xlart::vulkan {

/// Threads may share it.
class Device : public DeviceFunctions {
public:
  /// Returns one that can run `program`. Programs that need the same features
  /// share it, since opening a device takes long.
  static std::shared_ptr<Device> get(const Program &program,
                                     GPU::Choice choice);
  /// Opens `physical`, which is one of `driver`'s, with just `features`. Or, if
  /// `lent` is not null, takes that if it has them.
  Device(std::shared_ptr<Driver> driver, const PhysicalDevice &physical,
         uint32_t features, const XlakitVulkanDevice *lent);
  Device(const Device &) = delete;
  ~Device();

  VkResult submit(VkCommandBuffer commands, VkFence fence);
  void waitUntilIdle();
  /// Once a run has failed, new instances take another device.
  void noteFailure() { failed = true; }
  bool hasFailed() const { return failed; }

  const PhysicalDevice &physical;
  /// True if it is the application's.
  const bool isLent;
  VkDevice handle = VK_NULL_HANDLE;

private:
  void open(uint32_t features);
  void borrow(const XlakitVulkanDevice &lent, uint32_t features);

  std::shared_ptr<Driver> driver;
  VkQueue queue = VK_NULL_HANDLE;
  std::mutex queueMutex;
  std::atomic<bool> failed = false;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H
