//===- Device.cpp - A logical device, and its queue -----------------------===//

#include "Device.h"

#include "Failure.h"
#include "Features.h"
#include "Registry.h"

using namespace xlart::vulkan;

std::shared_ptr<Device> Device::get(const Program &program,
                                    GPU::Choice choice) {
  static Registry<std::pair<const void *, uint32_t>, Device> devices;
  const XlakitVulkanDevice *lent = choice.lent;
  std::shared_ptr<Driver> driver = lent ? Driver::borrow(*lent) : Driver::get();
  const PhysicalDevice &physical = driver->choose(choice.position, &program);
  const void *identity =
      lent ? static_cast<const void *>(lent->queue) : &physical;
  return devices.get({identity, program.features}, driver, physical,
                     program.features, lent);
}

Device::Device(std::shared_ptr<Driver> driver, const PhysicalDevice &physical,
               uint32_t features, const XlakitVulkanDevice *lent)
    : physical(physical), isLent(lent), driver(std::move(driver)) {
  if (lent)
    borrow(*lent, features);
  else
    open(features);
}

Device::~Device() {
  if (!isLent)
    vkDestroyDevice(handle, nullptr);
}

void Device::open(uint32_t features) {
  float priority = 1;
  VkDeviceQueueCreateInfo queues{.sType =
                                     VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                 .queueFamilyIndex = physical.queueFamily,
                                 .queueCount = 1,
                                 .pQueuePriorities = &priority};
  FeatureChain chain(physical, features, VK_TRUE);
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .pNext = &chain.head,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queues,
                          .enabledExtensionCount =
                              static_cast<uint32_t>(chain.extensions.size()),
                          .ppEnabledExtensionNames = chain.extensions.data()};
  check(driver->vkCreateDevice(physical.handle, &info, nullptr, &handle),
        "open the GPU");
  load(driver->vkGetDeviceProcAddr, handle);
  vkGetDeviceQueue(handle, physical.queueFamily, 0, &queue);
}

void Device::borrow(const XlakitVulkanDevice &lent, uint32_t features) {
  if (uint32_t lacking = features & findDisabledFeatures(*lent.createInfo))
    throw Failure{XLAKIT_INCOMPATIBLE,
                  "the model needs " + *nameFeature(lacking) +
                      "; enable that feature when you create the device"};
  handle = lent.device;
  queue = lent.queue;
  load(driver->vkGetDeviceProcAddr, handle);
}

VkResult Device::submit(VkCommandBuffer commands, VkFence fence) {
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &commands};
  std::scoped_lock lock(queueMutex);
  return vkQueueSubmit(queue, 1, &info, fence);
}

void Device::waitUntilIdle() {
  std::scoped_lock lock(queueMutex);
  vkQueueWaitIdle(queue);
}
