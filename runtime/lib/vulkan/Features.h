//===- Features.h - Asks for and enables optional features ------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_FEATURES_H
#define XLAKIT_RUNTIME_LIB_VULKAN_FEATURES_H

#include "PhysicalDevice.h"

#include <map>

namespace xlart::vulkan {

// A `uint32_t` here is a set of `abi::vulkan::Feature`.

/// The structs and extensions that enable some features, and no others.
class FeatureChain {
public:
  /// Leaves out the features that `device` has no struct for, and sets the
  /// flags of the rest to `value`.
  FeatureChain(const PhysicalDevice &device, uint32_t features, VkBool32 value);
  FeatureChain(const FeatureChain &) = delete;

  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  std::vector<const char *> extensions;

private:
  /// Each struct of features is a header and flags, and none is longer than
  /// `head`.
  std::map<VkStructureType, VkPhysicalDeviceFeatures2> structs;
};

/// Returns those features of `device` that must be enabled to be used.
uint32_t queryFeatures(const InstanceFunctions &vulkan,
                       const PhysicalDevice &device);
/// Returns the features that a device which was made with `info` can't use.
uint32_t findDisabledFeatures(const VkDeviceCreateInfo &info);

/// Names one of `features`, with Vulkan's name for it. Returns nothing if one
/// is from a later release.
std::optional<std::string> nameFeature(uint32_t features);

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_FEATURES_H
