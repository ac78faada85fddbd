//===- Driver.cpp - Loads Vulkan, and finds its devices -------------------===//

#include "Driver.h"

#include "GPU.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <unistd.h>
#include <utility>

using namespace xlart;
using namespace xlart::vulkan;

void vulkan::check(VkResult result, const char *action) {
  if (result >= VK_SUCCESS)
    return;
  auto because = [&](const std::string &cause) {
    return std::string("can't ") + action + ": " + cause;
  };
  switch (result) {
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    throw Failure{XLAKIT_OUT_OF_MEMORY, because("the host is out of memory")};
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    throw Failure{XLAKIT_OUT_OF_MEMORY, because("the GPU is out of memory")};
  case VK_ERROR_DEVICE_LOST:
    throw Failure{XLAKIT_DEVICE_FAILED,
                  because("the GPU was lost, as after a reset or a timeout; "
                          "only a new instance can go on")};
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    throw Failure{XLAKIT_DEVICE_FAILED,
                  because("no driver is installed; install the GPU's, or "
                          "compile the model for the CPU")};
  default:
    throw Failure{XLAKIT_DEVICE_FAILED,
                  because("the driver gave error " + std::to_string(result))};
  }
}

static std::optional<PhysicalDevice> examine(VkPhysicalDevice handle) {
  PhysicalDevice device{.handle = handle};
  vkGetPhysicalDeviceProperties(handle, &device.properties);
  if (device.properties.apiVersion < VK_API_VERSION_1_1)
    return std::nullopt;
  VkPhysicalDeviceMaintenance3Properties limits{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceProperties2 more{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
  vkGetPhysicalDeviceProperties2(handle, &more);
  device.maxAllocationBytes = limits.maxMemoryAllocationSize;
  vkGetPhysicalDeviceMemoryProperties(handle, &device.memory);
  VkPhysicalDeviceFeatures features;
  vkGetPhysicalDeviceFeatures(handle, &features);
  device.hasInt64 = features.shaderInt64;

  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(handle, &count, families.data());
  for (uint32_t i = 0; i < count; ++i) {
    if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) {
      device.queueFamily = i;
      device.timestampBits = families[i].timestampValidBits;
      return device;
    }
  }
  return std::nullopt;
}

/// How many drivers are open, and the process that opened them.
static std::atomic<int> driverCount = 0;
static std::atomic<pid_t> driverOwner = 0;

Driver::Driver() {
  driverOwner = getpid();
  ++driverCount;
}

std::shared_ptr<Driver> Driver::get() {
  if (driverCount != 0 && driverOwner != getpid())
    throw Failure{XLAKIT_DEVICE_FAILED, GPU::kLostInFork};
  // volk keeps an instance's functions in globals, so there is only one.
  static std::mutex mutex;
  static std::weak_ptr<Driver> shared;
  std::scoped_lock lock(mutex);
  if (std::shared_ptr<Driver> driver = shared.lock())
    return driver;
  static const bool isLoaded = volkInitialize() == VK_SUCCESS;
  if (!isLoaded || volkGetInstanceVersion() < VK_API_VERSION_1_1)
    throw Failure{XLAKIT_DEVICE_FAILED,
                  "there is no libvulkan for Vulkan 1.1; install it and the "
                  "GPU's driver, or compile the model for the CPU"};

  auto driver = std::make_shared<Driver>();
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pEngineName = "xlakit",
                                .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  check(vkCreateInstance(&info, nullptr, &instance), "start Vulkan");
  volkLoadInstanceOnly(driver->instance = instance);

  uint32_t count = 0;
  // The loader fails this way when its drivers find no hardware.
  if (VkResult result = vkEnumeratePhysicalDevices(instance, &count, nullptr);
      result != VK_ERROR_INITIALIZATION_FAILED)
    check(result, "list the GPUs");
  std::vector<VkPhysicalDevice> handles(count);
  if (count > 0)
    check(vkEnumeratePhysicalDevices(instance, &count, handles.data()),
          "list the GPUs");
  for (uint32_t i = 0; i < count; ++i)
    if (std::optional<PhysicalDevice> device = examine(handles[i]))
      driver->devices.push_back(*device);
  if (driver->devices.empty())
    throw Failure{XLAKIT_DEVICE_FAILED,
                  "no device has Vulkan 1.1; install the GPU's driver, or "
                  "compile the model for the CPU"};
  shared = driver;
  return driver;
}

Driver::~Driver() {
  if (instance)
    vkDestroyInstance(instance, nullptr);
  --driverCount;
}

/// Returns what `program` needs and `device` lacks, or an empty string. Its
/// workgroups and alignments keep to what every device has.
static std::string findLack(const PhysicalDevice &device,
                            const abi::vulkan::Program &program) {
  const VkPhysicalDeviceLimits &limits = device.properties.limits;
  if (program.maxBindings > limits.maxPerStageDescriptorStorageBuffers)
    return std::to_string(program.maxBindings) + " storage buffers";
  if (program.maxBindingBytes > limits.maxStorageBufferRange)
    return "storage buffers of " + std::to_string(program.maxBindingBytes) +
           " bytes";
  return program.needsInt64 && !device.hasInt64 ? "64-bit integers" : "";
}

/// Returns a name for the kind of device, and a rank that is lower if better.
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

const PhysicalDevice &Driver::choose(const abi::vulkan::Program &program,
                                     int32_t position) const {
  if (position < -1 || position >= std::ssize(devices))
    throw Failure{XLAKIT_INVALID_ARGUMENT,
                  "there is no device " + std::to_string(position) +
                      "; the last is " + std::to_string(devices.size() - 1)};
  auto rank = [&](const PhysicalDevice &device) {
    return std::pair(!findLack(device, program).empty(),
                     classify(device).second);
  };
  const PhysicalDevice &device =
      position < 0 ? *std::ranges::min_element(devices, {}, rank)
                   : devices[position];
  if (std::string lack = findLack(device, program); !lack.empty())
    throw Failure{XLAKIT_INCOMPATIBLE,
                  "the model needs " + lack + ", which '" +
                      device.properties.deviceName +
                      "' lacks; compile it with that device's description"};
  return device;
}

/// In the words that the compiler reads.
static std::string describe(const PhysicalDevice &device) {
  const VkPhysicalDeviceLimits &limits = device.properties.limits;
  return "storage-buffers=" +
         std::to_string(limits.maxPerStageDescriptorStorageBuffers) +
         ",buffer-bytes=" + std::to_string(limits.maxStorageBufferRange) +
         (device.hasInt64 ? ",int64" : "") +
         (device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
              ? ",discrete"
              : "");
}

XlakitStatus xlakitListDevices(XlakitDeviceVisitor visit, void *user) {
  return guard([&] {
    std::shared_ptr<Driver> driver = Driver::get();
    for (const PhysicalDevice &device : driver->devices)
      visit(user, device.getName().c_str(), describe(device).c_str());
    return XLAKIT_OK;
  });
}
