//===- Device.h - A logical device, and what is made on it ------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H
#define XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H

#include "Driver.h"

#include <functional>

namespace xlart::vulkan {

struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  /// Null unless the host sees it.
  char *data = nullptr;
};

/// Has one queue, and owns all that is made through it.
class Device : public VolkDeviceTable {
public:
  /// `driver` keeps `physical` alive.
  Device(std::shared_ptr<Driver> driver, const PhysicalDevice &physical)
      : VolkDeviceTable{}, physical(physical), driver(std::move(driver)) {}
  Device(const Device &) = delete;
  ~Device();
  void open(bool withInt64);

  /// Calls one of Vulkan's `vkCreate` functions, and later its `vkDestroy`.
  template <typename Info, typename Handle, typename Destroy>
  Handle make(VkResult (*create)(VkDevice, const Info *,
                                 const VkAllocationCallbacks *, Handle *),
              Destroy destroy, const Info &info, const char *action) {
    Handle made = VK_NULL_HANDLE;
    check(create(handle, &info, nullptr, &made), action);
    return own(made, destroy);
  }
  template <typename Handle, typename Destroy>
  Handle own(Handle made, Destroy destroy) {
    cleanUps.push_back([=, this] { destroy(handle, made, nullptr); });
    return made;
  }

  /// Returns device-local memory, or with `forHost` mapped memory.
  Buffer allocate(uint64_t bytes, bool forHost, const char *purpose);
  /// Returns a command buffer of what `body` adds to it.
  VkCommandBuffer record(const std::function<void(VkCommandBuffer)> &body);
  /// Runs `commands`, and waits for them.
  void run(VkCommandBuffer commands);

  const PhysicalDevice &physical;
  VkDevice handle = VK_NULL_HANDLE;

private:
  std::shared_ptr<Driver> driver;
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkFence fence = VK_NULL_HANDLE;
  /// After a failure here, it is not known what the queue is doing.
  VkResult lastRun = VK_SUCCESS;
  std::vector<std::function<void()>> cleanUps;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_DEVICE_H
