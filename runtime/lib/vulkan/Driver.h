//===- Driver.h - Loads Vulkan, and finds its devices -----------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_DRIVER_H
#define XLAKIT_RUNTIME_LIB_VULKAN_DRIVER_H

#include "Error.h"
#include "VulkanABI.h"

#include <memory>
#include <string>
#include <vector>
#include <volk.h>

namespace xlart::vulkan {

/// Thrown within this folder, and caught by `guard`.
struct Failure {
  XlakitStatus status;
  std::string message;
};

/// Throws unless `result` is a success. `action` completes "can't ...".
void check(VkResult result, const char *action);

/// Runs `work`, and records what it throws as the thread's last failure.
template <typename Work>
XlakitStatus guard(Work work) noexcept try {
  return work();
} catch (const Failure &failure) {
  return fail(failure.status, failure.message);
} catch (const std::bad_alloc &) {
  return fail(XLAKIT_OUT_OF_MEMORY, "out of memory");
}

struct PhysicalDevice {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceMemoryProperties memory;
  uint64_t maxAllocationBytes;
  bool hasInt64;
  /// A family of queues that compute, and the bits in its timestamps.
  uint32_t queueFamily, timestampBits;

  /// Says what kind of device it is, too.
  std::string getName() const;
};

/// The process's Vulkan instance, for as long as anyone holds it.
class Driver {
public:
  static std::shared_ptr<Driver> get();
  Driver();
  Driver(const Driver &) = delete;
  ~Driver();

  /// Returns the device at `position`, or for -1 the best one, if it can run
  /// `program`.
  const PhysicalDevice &choose(const abi::vulkan::Program &program,
                               int32_t position) const;

  /// Those that have Vulkan 1.1 and can compute.
  std::vector<PhysicalDevice> devices;

private:
  VkInstance instance = VK_NULL_HANDLE;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_DRIVER_H
