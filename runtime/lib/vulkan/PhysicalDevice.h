//===- PhysicalDevice.h - What a GPU has ------------------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_PHYSICALDEVICE_H
#define XLAKIT_RUNTIME_LIB_VULKAN_PHYSICALDEVICE_H

#include "Functions.h"
#include "VulkanABI.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace xlart::vulkan {

struct PhysicalDevice {
  /// Returns nothing unless the device has Vulkan 1.1, and can compute: in
  /// `queueFamily`, if that is given. `apiVersion` is the instance's.
  static std::optional<PhysicalDevice>
  examine(const InstanceFunctions &vulkan, VkPhysicalDevice handle,
          uint32_t apiVersion, std::optional<uint32_t> queueFamily = {});

  /// Says what kind of device it is, too.
  std::string getName() const;
  /// Is lower for a kind of device that is faster.
  int getRank() const;
  /// In the words that the compiler reads.
  std::string describe() const;

  bool has(uint32_t wanted) const { return (features & wanted) == wanted; }
  bool is(VkPhysicalDeviceType type) const {
    return properties.deviceType == type;
  }
  /// Returns true if a kernel can ask for subgroups of just this size.
  bool hasSubgroupsOf(uint32_t size) const;

  VkPhysicalDevice handle;
  /// The latest that both it and the instance have.
  uint32_t apiVersion;
  VkPhysicalDeviceProperties properties;
  VkPhysicalDeviceMemoryProperties memory;
  uint64_t maxAllocationBytes;
  std::set<std::string> extensions;
  /// Bits of `abi::vulkan::Feature`.
  uint32_t features;
  bool hasFastIntegerDot;
  /// 0 where Vulkan does not tell.
  uint32_t computeUnits;
  /// The usual one.
  uint32_t subgroupSize;
  VkPhysicalDeviceSubgroupSizeControlProperties subgroups;
  std::vector<abi::vulkan::MatrixProduct> matrixProducts;
  /// A family of queues that compute, and the bits in its timestamps.
  uint32_t queueFamily, timestampBits;
};

/// Returns MxNxK.
std::string formatShape(const abi::vulkan::MatrixProduct &product);

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_PHYSICALDEVICE_H
