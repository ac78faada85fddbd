//===- Needs.cpp - Whether a GPU can run a program ------------------------===//

#include "Needs.h"

#include "Failure.h"
#include "Features.h"

#include <algorithm>

using namespace xlart;
using namespace xlart::vulkan;
using abi::vulkan::Element;
using std::to_string;

/// Returns the minor version of Vulkan that first takes `code`.
static uint32_t getVulkanVersion(std::span<const uint32_t> code) {
  uint32_t spirv = code[1] >> 8 & 0xff;
  return spirv <= 3 ? 1 : spirv <= 5 ? 2 : 3;
}

static const char *getName(Element element) {
  switch (element) {
  case Element::F16:
    return "float16";
  case Element::F32:
    return "float32";
  case Element::I8:
    return "int8";
  case Element::I32:
    return "int32";
  }
  return "other";
}

// These return what is needed and `device` lacks, or an empty string.

static std::string findLack(const PhysicalDevice &device,
                            const abi::vulkan::Kernel &kernel) {
  const VkPhysicalDeviceLimits &limits = device.properties.limits;
  if (kernel.sharedBytes > limits.maxComputeSharedMemorySize)
    return to_string(kernel.sharedBytes) + " bytes of shared memory";
  uint64_t threads = 1;
  bool fits = true;
  for (int i = 0; i < 3; ++i) {
    threads *= kernel.workgroupSize[i];
    fits &= kernel.workgroupSize[i] <= limits.maxComputeWorkGroupSize[i];
  }
  if (!fits || threads > limits.maxComputeWorkGroupInvocations)
    return "workgroups of " + to_string(threads) + " threads";
  if (kernel.subgroupSize == 0)
    return "";
  if (!device.hasSubgroupsOf(kernel.subgroupSize))
    return "subgroups of " + to_string(kernel.subgroupSize) + " threads";
  if (uint64_t count = threads / kernel.subgroupSize;
      count > device.subgroups.maxComputeWorkgroupSubgroups)
    return "workgroups of " + to_string(count) + " subgroups";
  return "";
}

static std::string findLack(const PhysicalDevice &device,
                            const Program &program) {
  const VkPhysicalDeviceLimits &limits = device.properties.limits;
  if (program.maxBindings > limits.maxPerStageDescriptorStorageBuffers)
    return to_string(program.maxBindings) + " storage buffers";
  if (program.maxBindingBytes > limits.maxStorageBufferRange)
    return "storage buffers of " + to_string(program.maxBindingBytes) +
           " bytes";
  if (!device.has(program.features)) {
    if (auto name = nameFeature(program.features & ~device.features))
      return *name;
    throw Failure{
        XLAKIT_INCOMPATIBLE,
        "the model needs a feature of GPUs that this runtime does not "
        "know; update the runtime"};
  }
  for (const auto &product : program.read(program.matrixProducts))
    if (!std::ranges::count(device.matrixProducts, product))
      return "cooperative matrices of " + formatShape(product) + " " +
             getName(product.operands) + " with " + getName(product.sums) +
             " sums";
  for (const auto &kernel : program.read(program.kernels)) {
    if (uint32_t minor = getVulkanVersion(program.read(kernel.code));
        minor > VK_API_VERSION_MINOR(device.apiVersion))
      return "Vulkan 1." + to_string(minor);
    if (std::string lack = findLack(device, kernel); !lack.empty())
      return lack;
  }
  return "";
}

bool vulkan::meetsNeeds(const PhysicalDevice &device, const Program &program) {
  return findLack(device, program).empty();
}

void vulkan::checkNeeds(const PhysicalDevice &device, const Program &program) {
  if (std::string lack = findLack(device, program); !lack.empty())
    throw Failure{XLAKIT_INCOMPATIBLE,
                  "the model needs " + lack + ", which '" +
                      device.properties.deviceName +
                      "' lacks; compile it with that device's description"};
}
