//===- Resources.h - Owns what is made on a device --------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_RESOURCES_H
#define XLAKIT_RUNTIME_LIB_VULKAN_RESOURCES_H

#include "Device.h"
#include "Failure.h"

#include <functional>

namespace xlart::vulkan {

struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  /// Null unless the host sees it.
  char *data = nullptr;
  /// Unless it is, the host writes it fast but reads it very slowly.
  bool isCached = false;
};

/// Owns all that is made through it. It serves one thread at a time.
class Resources {
public:
  explicit Resources(Device &device) : device(device) {}
  Resources(const Resources &) = delete;
  ~Resources();

  /// Calls one of Vulkan's `vkCreate` functions, and later its `vkDestroy`.
  template <typename Info, typename Handle, typename Destroy>
  Handle make(VkResult (*create)(VkDevice, const Info *,
                                 const VkAllocationCallbacks *, Handle *),
              Destroy destroy, const Info &info, const char *action) {
    Handle made = VK_NULL_HANDLE;
    check(create(device.handle, &info, nullptr, &made), action);
    return own(made, destroy);
  }
  template <typename Handle, typename Destroy>
  Handle own(Handle made, Destroy destroy) {
    cleanUps.push_back([=, this] { destroy(device.handle, made, nullptr); });
    return made;
  }

  /// The host sees a staging buffer. The others are in the kernels' fastest
  /// memory, which it sees only where that saves a copy.
  Buffer allocate(Pool use, uint64_t bytes);
  /// Returns a command buffer that may be recorded many times.
  VkCommandBuffer makeCommandBuffer();
  /// Runs `commands`, and waits for them.
  void run(VkCommandBuffer commands);

  Device &device;

private:
  VkResult wait();

  VkCommandPool pool = VK_NULL_HANDLE;
  VkFence fence = VK_NULL_HANDLE;
  /// After a failure here, it is not known what the queue is doing.
  VkResult lastRun = VK_SUCCESS;
  bool wasLastRunShort = true;
  std::vector<std::function<void()>> cleanUps;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_RESOURCES_H
