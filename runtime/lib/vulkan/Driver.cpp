//===- Driver.cpp - Loads Vulkan, and finds its devices -------------------===//

#include "Driver.h"

#include "Failure.h"
#include "GPU.h"
#include "Needs.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <mutex>
#include <unistd.h>

using namespace xlart;
using namespace xlart::vulkan;

/// How many drivers are open, and the process that opened them.
static std::atomic<int> driverCount = 0;
static std::atomic<pid_t> driverOwner = 0;

static void refuseIfForked() {
  if (driverCount != 0 && driverOwner != getpid())
    throw Failure{XLAKIT_DEVICE_FAILED, GPU::kLostInFork};
}

Driver::Driver() {
  refuseIfForked();
  driverOwner = getpid();
  ++driverCount;
}

Driver::~Driver() {
  if (instance)
    vkDestroyInstance(instance, nullptr);
  --driverCount;
}

/// Returns null if there is no libvulkan. It is never unloaded.
static PFN_vkGetInstanceProcAddr loadLibrary() {
  // Android has only the second name.
  for (const char *name : {"libvulkan.so.1", "libvulkan.so"})
    if (void *library = dlopen(name, RTLD_NOW))
      return reinterpret_cast<PFN_vkGetInstanceProcAddr>(
          dlsym(library, "vkGetInstanceProcAddr"));
  return nullptr;
}

/// Returns the latest version that both libvulkan and the kernels can use.
static uint32_t chooseVersion(PFN_vkGetInstanceProcAddr get) {
  uint32_t version = VK_API_VERSION_1_0;
  if (auto ask = reinterpret_cast<PFN_vkEnumerateInstanceVersion>(
          get ? get(nullptr, "vkEnumerateInstanceVersion") : nullptr))
    ask(&version);
  if (version < VK_API_VERSION_1_1)
    throw Failure{XLAKIT_DEVICE_FAILED,
                  "there is no libvulkan for Vulkan 1.1; install it and the "
                  "GPU's driver, or compile the model for the CPU"};
  return std::min(version, VK_API_VERSION_1_3);
}

void Driver::open() {
  static const PFN_vkGetInstanceProcAddr get = loadLibrary();
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pEngineName = "xlakit",
                                .apiVersion = chooseVersion(get)};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  auto create =
      reinterpret_cast<PFN_vkCreateInstance>(get(nullptr, "vkCreateInstance"));
  VkInstance made = VK_NULL_HANDLE;
  check(create(&info, nullptr, &made), "start Vulkan");
  load(get, instance = made);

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
    if (auto device =
            PhysicalDevice::examine(*this, handles[i], application.apiVersion))
      devices.push_back(*device);
  if (devices.empty())
    throw Failure{XLAKIT_DEVICE_FAILED,
                  "no device has Vulkan 1.1; install the GPU's driver, or "
                  "compile the model for the CPU"};
}

std::shared_ptr<Driver> Driver::get() {
  // First, since a thread that the fork left behind may hold the lock.
  refuseIfForked();
  static std::mutex mutex;
  static std::weak_ptr<Driver> shared;
  std::scoped_lock lock(mutex);
  std::shared_ptr<Driver> driver = shared.lock();
  if (!driver) {
    driver = std::make_shared<Driver>();
    driver->open();
    shared = driver;
  }
  return driver;
}

std::shared_ptr<Driver> Driver::borrow(const XlakitVulkanDevice &lent) {
  auto driver = std::make_shared<Driver>();
  driver->load(lent.getInstanceProcAddr, lent.instance);
  auto device = PhysicalDevice::examine(*driver, lent.physicalDevice,
                                        lent.apiVersion, lent.queueFamily);
  if (!device)
    throw Failure{XLAKIT_INVALID_ARGUMENT,
                  "the instance and the device must have Vulkan 1.1, and the "
                  "queue's family must compute"};
  driver->devices.push_back(*device);
  return driver;
}

const PhysicalDevice &Driver::choose(int32_t position,
                                     const Program *program) const {
  if (position < -1 || position >= std::ssize(devices))
    throw Failure{XLAKIT_INVALID_ARGUMENT,
                  "there is no device " + std::to_string(position) +
                      "; the last is " + std::to_string(devices.size() - 1)};
  auto rank = [&](const PhysicalDevice &device) {
    return std::pair(program && !meetsNeeds(device, *program),
                     device.getRank());
  };
  const PhysicalDevice &device =
      position < 0 ? *std::ranges::min_element(devices, {}, rank)
                   : devices[position];
  if (program)
    checkNeeds(device, *program);
  return device;
}

XlakitStatus xlakitListDevices(XlakitDeviceVisitor visit, void *user) {
  return guard([&] {
    std::shared_ptr<Driver> driver = Driver::get();
    for (const PhysicalDevice &device : driver->devices)
      visit(user, device.getName().c_str(), device.describe().c_str());
    return XLAKIT_OK;
  });
}

XlakitStatus xlakitDescribeDevice(int32_t device, XlakitDeviceVisitor visit,
                                  void *user) {
  return guard([&] {
    std::shared_ptr<Driver> driver = Driver::get();
    const PhysicalDevice &chosen = driver->choose(device);
    visit(user, chosen.getName().c_str(), chosen.describe().c_str());
    return XLAKIT_OK;
  });
}
