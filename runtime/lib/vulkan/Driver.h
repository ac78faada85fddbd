//===- Driver.h - Loads Vulkan, and finds its devices -----------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_DRIVER_H
#define XLAKIT_RUNTIME_LIB_VULKAN_DRIVER_H

#include "PhysicalDevice.h"
#include "Program.h"
#include "xlakit/vulkan.h"

#include <memory>

namespace xlart::vulkan {

/// A Vulkan instance, and those of its devices that can run models.
class Driver : public InstanceFunctions {
public:
  /// Returns the process's own, which is open for as long as anyone holds it.
  static std::shared_ptr<Driver> get();
  /// Returns the application's, with just its one device.
  static std::shared_ptr<Driver> borrow(const XlakitVulkanDevice &lent);
  /// Throws in a process that was forked while a driver was open.
  Driver();
  Driver(const Driver &) = delete;
  ~Driver();

  /// Returns the device at `position`, or for -1 the best one. With a
  /// `program`, it must be able to run that.
  const PhysicalDevice &choose(int32_t position,
                               const Program *program = nullptr) const;

  std::vector<PhysicalDevice> devices;

private:
  void open();

  /// Null if it is the application's.
  VkInstance instance = VK_NULL_HANDLE;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_DRIVER_H
