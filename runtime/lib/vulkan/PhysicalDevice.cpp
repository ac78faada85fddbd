//===- PhysicalDevice.cpp - What a GPU has --------------------------------===//

#include "PhysicalDevice.h"

#include "Features.h"

#include <algorithm>
#include <utility>

using namespace xlart;
using namespace xlart::vulkan;
using namespace xlart::abi::vulkan;

//===----------------------------------------------------------------------===//
// Asking the driver
//===----------------------------------------------------------------------===//

/// Calls a function that gives a count, and then that many items.
template <typename Item, typename Function, typename... Arguments>
static std::vector<Item> list(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

/// Returns zeros unless the struct `isKnown` to the device.
template <typename Properties>
static Properties ask(const InstanceFunctions &vulkan,
                      const PhysicalDevice &device, VkStructureType type,
                      bool isKnown = true) {
  Properties properties{type};
  VkPhysicalDeviceProperties2 all{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties};
  if (isKnown)
    vulkan.vkGetPhysicalDeviceProperties2(device.handle, &all);
  return properties;
}

static uint32_t countComputeUnits(const InstanceFunctions &vulkan,
                                  const PhysicalDevice &device) {
  if (device.extensions.contains(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    return ask<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
               vulkan, device,
               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  if (device.extensions.contains(VK_ARM_SHADER_CORE_BUILTINS_EXTENSION_NAME))
    return ask<VkPhysicalDeviceShaderCoreBuiltinsPropertiesARM>(
               vulkan, device,
               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_PROPERTIES_ARM)
        .shaderCoreCount;
  if (device.extensions.contains(
          VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME))
    return ask<VkPhysicalDeviceShaderCoreProperties2AMD>(
               vulkan, device,
               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount;
  auto cores = ask<VkPhysicalDeviceShaderCorePropertiesAMD>(
      vulkan, device,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD,
      device.extensions.contains(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME));
  return cores.shaderEngineCount * cores.shaderArraysPerEngineCount *
         cores.computeUnitsPerShaderArray;
}

/// Every device has the basic operations, in compute shaders.
static void examineSubgroups(const InstanceFunctions &vulkan,
                             PhysicalDevice &device) {
  auto usual = ask<VkPhysicalDeviceSubgroupProperties>(
      vulkan, device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  device.subgroupSize = usual.subgroupSize;
  if (usual.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)
    device.features |= kSubgroupArithmetic;
  if (usual.supportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT)
    device.features |= kSubgroupShuffle;
  device.subgroups = ask<VkPhysicalDeviceSubgroupSizeControlProperties>(
      vulkan, device,
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES,
      device.has(kSubgroupSizeControl));
}

static std::vector<MatrixProduct>
listMatrixProducts(const InstanceFunctions &vulkan,
                   const PhysicalDevice &device) {
  std::vector<MatrixProduct> products;
  if (!device.has(kCooperativeMatrix) || !vulkan.getMatrixProperties)
    return products;
  for (const auto &each :
       list<matrix::Properties>(vulkan.getMatrixProperties, device.handle))
    if (each.scope == matrix::kSubgroupScope && !each.saturates &&
        each.leftType == each.rightType && each.addendType == each.resultType)
      products.push_back({each.m, each.n, each.k, Element{each.leftType},
                          Element{each.resultType}});
  return products;
}

static bool chooseQueueFamily(const InstanceFunctions &vulkan,
                              PhysicalDevice &device,
                              std::optional<uint32_t> wanted) {
  auto families = list<VkQueueFamilyProperties>(
      vulkan.vkGetPhysicalDeviceQueueFamilyProperties, device.handle);
  for (uint32_t i = 0; i < families.size(); ++i) {
    if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT &&
        wanted.value_or(i) == i) {
      device.queueFamily = i;
      device.timestampBits = families[i].timestampValidBits;
      return true;
    }
  }
  return false;
}

std::optional<PhysicalDevice>
PhysicalDevice::examine(const InstanceFunctions &vulkan,
                        VkPhysicalDevice handle, uint32_t apiVersion,
                        std::optional<uint32_t> queueFamily) {
  PhysicalDevice device{.handle = handle};
  vulkan.vkGetPhysicalDeviceProperties(handle, &device.properties);
  device.apiVersion = std::min(apiVersion, device.properties.apiVersion);
  if (device.apiVersion < VK_API_VERSION_1_1 ||
      !chooseQueueFamily(vulkan, device, queueFamily))
    return std::nullopt;
  for (const auto &extension : list<VkExtensionProperties>(
           vulkan.vkEnumerateDeviceExtensionProperties, handle, nullptr))
    device.extensions.insert(extension.extensionName);
  vulkan.vkGetPhysicalDeviceMemoryProperties(handle, &device.memory);
  device.maxAllocationBytes =
      ask<VkPhysicalDeviceMaintenance3Properties>(
          vulkan, device,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
          .maxMemoryAllocationSize;
  device.features = queryFeatures(vulkan, device);
  device.hasFastIntegerDot =
      ask<VkPhysicalDeviceShaderIntegerDotProductProperties>(
          vulkan, device,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES,
          device.has(kIntegerDot))
          .integerDotProduct4x8BitPackedSignedAccelerated;
  device.computeUnits = countComputeUnits(vulkan, device);
  examineSubgroups(vulkan, device);
  device.matrixProducts = listMatrixProducts(vulkan, device);
  return device;
}

bool PhysicalDevice::hasSubgroupsOf(uint32_t size) const {
  if (!has(kSubgroupSizeControl | kFullSubgroups))
    return false;
  if (subgroups.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT)
    return size >= subgroups.minSubgroupSize &&
           size <= subgroups.maxSubgroupSize;
  return size == subgroups.minSubgroupSize && size == subgroups.maxSubgroupSize;
}

//===----------------------------------------------------------------------===//
// Describing
//===----------------------------------------------------------------------===//

static std::pair<const char *, int> classify(const PhysicalDevice &device) {
  switch (device.properties.deviceType) {
  case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
    return {"discrete GPU", 0};
  case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
    return {"integrated GPU", 1};
  case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU:
    return {"virtual GPU", 2};
  case VK_PHYSICAL_DEVICE_TYPE_CPU:
    return {"CPU", 4};
  default:
    return {"device", 3};
  }
}

std::string PhysicalDevice::getName() const {
  return std::string(properties.deviceName) + ", " + classify(*this).first;
}

int PhysicalDevice::getRank() const { return classify(*this).second; }

/// Returns null unless the compiler has a description of that name.
static const char *getVendor(const PhysicalDevice &device) {
  static constexpr std::pair<uint32_t, const char *> kVendors[] = {
      {0x1002, "amd"},
      {0x10de, "nvidia"},
      {0x13b5, "mali"},
      {0x5143, "adreno"},
      {0x8086, "intel"}};
  for (auto [number, name] : kVendors)
    if (number == device.properties.vendorID)
      return name;
  return nullptr;
}

/// Returns the product of float16 matrices that kernels should use, if any.
static std::optional<MatrixProduct> chooseMatrix(const PhysicalDevice &device) {
  if (!device.has(kFloat16 | kStorage16 | kMemoryModel) ||
      !device.hasSubgroupsOf(device.subgroupSize))
    return std::nullopt;
  std::optional<MatrixProduct> best;
  for (const MatrixProduct &each : device.matrixProducts) {
    // A description takes no other sides.
    auto fits = [](uint32_t side) { return side % 8 == 0 && side <= 64; };
    if (each.operands == Element::F16 && each.sums == Element::F32 &&
        fits(each.m) && fits(each.n) && fits(each.k) &&
        (!best || (each.m == 16 && each.n == 16 && each.k == 16)))
      best = each;
  }
  return best;
}

std::string PhysicalDevice::describe() const {
  std::string words;
  auto add = [&](bool holds, const std::string &word) {
    if (holds)
      words += (words.empty() ? "" : ",") + word;
  };
  auto addNumber = [&](const std::string &name, uint32_t number) {
    add(number != 0, name + "=" + std::to_string(number));
  };
  // The name stands for a guess at the compute units. Where those are known, it
  // could only claim what this device lacks.
  if (const char *vendor = getVendor(*this))
    add(computeUnits == 0, vendor);
  const VkPhysicalDeviceLimits &limits = properties.limits;
  addNumber("storage-buffers", limits.maxPerStageDescriptorStorageBuffers);
  addNumber("buffer-bytes", limits.maxStorageBufferRange);
  addNumber("shared-bytes", limits.maxComputeSharedMemorySize);
  addNumber("workgroup-size", std::min(limits.maxComputeWorkGroupInvocations,
                                       limits.maxComputeWorkGroupSize[0]));
  addNumber("compute-units", computeUnits);
  addNumber("subgroup-size", subgroupSize);
  add(has(kInt64), "int64");
  add(is(VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU), "discrete");
  add(has(kFloat16 | kStorage16), "float16");
  add(hasFastIntegerDot, "integer-dot");
  add(has(kSubgroupArithmetic | kSubgroupShuffle), "subgroup-arithmetic");
  if (std::optional<MatrixProduct> matrix = chooseMatrix(*this))
    add(true, "matrix=" + formatShape(*matrix));
  return words;
}

std::string xlart::vulkan::formatShape(const MatrixProduct &product) {
  return std::to_string(product.m) + "x" + std::to_string(product.n) + "x" +
         std::to_string(product.k);
}
