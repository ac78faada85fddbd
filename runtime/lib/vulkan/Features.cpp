//===- Features.cpp - Asks for and enables optional features --------------===//

#include "Features.h"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

using namespace xlart;
using namespace xlart::vulkan;
using namespace xlart::abi::vulkan;

namespace {

/// A `VkBool32` in a struct of features.
struct Flag {
  const char *name;
  VkStructureType type;
  size_t offset;
};

struct FeatureRow {
  Feature feature;
  const char *meaning;
  /// Has only a name if there is nothing to enable.
  Flag flag;
  /// The struct is known from this version on, and before it with `extension`.
  uint32_t version;
  const char *extension;
  /// The same flag, in the struct of all the features of `version`.
  Flag gathered;
};

} // namespace

#define FLAG(Struct, TYPE, name)                                               \
  Flag{#name, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE##_FEATURES,             \
       offsetof(VkPhysicalDevice##Struct##Features, name)}
#define SINCE(minor, extension, Struct, TYPE, name)                            \
  FLAG(Struct, TYPE, name), VK_API_VERSION_1_##minor, extension,               \
      FLAG(Vulkan1##minor, VULKAN_1_##minor, name)
#define PLAIN(name)                                                            \
  Flag{#name, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,                    \
       offsetof(VkPhysicalDeviceFeatures2, features.name)}

/// Of several that a device lacks, the first is named.
static constexpr FeatureRow kRows[] = {
    {kCooperativeMatrix,
     "cooperative matrices",
     {"cooperativeMatrix", matrix::Features::kType,
      offsetof(matrix::Features, cooperativeMatrix)},
     UINT32_MAX,
     matrix::kExtension},
    {kInt64, "64-bit integers", PLAIN(shaderInt64)},
    {kInt16, "16-bit integers", PLAIN(shaderInt16)},
    {kInt8, "8-bit integers",
     SINCE(2, "VK_KHR_shader_float16_int8", ShaderFloat16Int8,
           SHADER_FLOAT16_INT8, shaderInt8)},
    {kFloat16, "float16 arithmetic",
     SINCE(2, "VK_KHR_shader_float16_int8", ShaderFloat16Int8,
           SHADER_FLOAT16_INT8, shaderFloat16)},
    {kStorage16, "16-bit storage",
     SINCE(1, "VK_KHR_16bit_storage", 16BitStorage, 16BIT_STORAGE,
           storageBuffer16BitAccess)},
    {kStorage8, "8-bit storage",
     SINCE(2, "VK_KHR_8bit_storage", 8BitStorage, 8BIT_STORAGE,
           storageBuffer8BitAccess)},
    {kIntegerDot, "integer dot products",
     SINCE(3, "VK_KHR_shader_integer_dot_product", ShaderIntegerDotProduct,
           SHADER_INTEGER_DOT_PRODUCT, shaderIntegerDotProduct)},
    {kSubgroupArithmetic,
     "arithmetic across subgroups",
     {"VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"}},
    {kSubgroupShuffle,
     "shuffles in subgroups",
     {"VK_SUBGROUP_FEATURE_SHUFFLE_BIT"}},
    {kSubgroupTypes, "subgroup operations on all types",
     SINCE(2, "VK_KHR_shader_subgroup_extended_types",
           ShaderSubgroupExtendedTypes, SHADER_SUBGROUP_EXTENDED_TYPES,
           shaderSubgroupExtendedTypes)},
    {kSubgroupSizeControl, "subgroups of a fixed size",
     SINCE(3, "VK_EXT_subgroup_size_control", SubgroupSizeControl,
           SUBGROUP_SIZE_CONTROL, subgroupSizeControl)},
    {kFullSubgroups, "full subgroups",
     SINCE(3, "VK_EXT_subgroup_size_control", SubgroupSizeControl,
           SUBGROUP_SIZE_CONTROL, computeFullSubgroups)},
    {kMemoryModel, "Vulkan's memory model",
     SINCE(2, "VK_KHR_vulkan_memory_model", VulkanMemoryModel,
           VULKAN_MEMORY_MODEL, vulkanMemoryModel)},
    {kMemoryModelDeviceScope, "Vulkan's memory model for a whole device",
     SINCE(2, "VK_KHR_vulkan_memory_model", VulkanMemoryModel,
           VULKAN_MEMORY_MODEL, vulkanMemoryModelDeviceScope)},
};

FeatureChain::FeatureChain(const PhysicalDevice &device, uint32_t features,
                           VkBool32 value) {
  for (const FeatureRow &row : kRows) {
    bool isCore = device.apiVersion >= row.version;
    if (!(features & row.feature) || !row.flag.type ||
        !(isCore || device.extensions.contains(row.extension)))
      continue;
    VkPhysicalDeviceFeatures2 &place =
        row.flag.type == head.sType ? head : structs[row.flag.type];
    if (!place.sType) {
      place = {row.flag.type, std::exchange(head.pNext, &place)};
      if (!isCore)
        extensions.push_back(row.extension);
    }
    std::memcpy(reinterpret_cast<char *>(&place) + row.flag.offset, &value,
                sizeof value);
  }
}

/// Reads bytes, since each link of `chain` has a type of its own.
static bool isSet(const Flag &flag, const void *chain) {
  VkBool32 value = VK_FALSE;
  for (VkBaseInStructure link; chain && flag.type && !value;
       chain = link.pNext) {
    std::memcpy(&link, chain, sizeof link);
    if (link.sType == flag.type)
      std::memcpy(&value, static_cast<const char *>(chain) + flag.offset,
                  sizeof value);
  }
  return value;
}

uint32_t vulkan::queryFeatures(const InstanceFunctions &vulkan,
                               const PhysicalDevice &device) {
  FeatureChain chain(device, UINT32_MAX, VK_FALSE);
  vulkan.vkGetPhysicalDeviceFeatures2(device.handle, &chain.head);
  uint32_t features = 0;
  for (const FeatureRow &row : kRows)
    if (isSet(row.flag, &chain.head))
      features |= row.feature;
  return features;
}

uint32_t vulkan::findDisabledFeatures(const VkDeviceCreateInfo &info) {
  VkPhysicalDeviceFeatures2 chain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                  const_cast<void *>(info.pNext)};
  if (info.pEnabledFeatures)
    chain.features = *info.pEnabledFeatures;
  uint32_t features = 0;
  for (const FeatureRow &row : kRows)
    if (row.flag.type && !isSet(row.flag, &chain) &&
        !isSet(row.gathered, &chain))
      features |= row.feature;
  return features;
}

std::optional<std::string> vulkan::nameFeature(uint32_t features) {
  std::optional<std::string> name;
  for (const FeatureRow &row : kRows) {
    if (!name && features & row.feature)
      name = std::string(row.meaning) + " (" + row.flag.name + ")";
    features &= ~row.feature;
  }
  return features ? std::nullopt : name;
}
