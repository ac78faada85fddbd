//===- VulkanApplication.c - A program that uses a GPU itself -------------===//
//
// Usage: vulkan-application SCENARIO MODEL. test_vulkan_application.py has the
// model, which gives `table[i] + x` and `-h`, and computes the second on the
// host.
//
//===----------------------------------------------------------------------===//

#include "xlakit/vulkan.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
// Through the one function that test/Runtime/FaultyVulkan.cpp exports.
#define VK(name) ((PFN_##name)vkGetInstanceProcAddr(gpu.instance, #name))

enum { kCount = 40, kBytes = kCount * sizeof(int64_t) };
static const int64_t kDims[] = {kCount};

static XlakitModel *model;
static XlakitVulkanDevice gpu;

static void require(int condition, const char *text, int line) {
  if (condition)
    return;
  fprintf(stderr, "line %d: %s; %s\n", line, text, xlakitErrorMessage());
  exit(1);
}

typedef struct Inputs {
  int64_t i[kCount], x[kCount];
  double h[kCount];
  XlakitTensor tensors[3];
} Inputs;

static void fill(Inputs *inputs, int seed) {
  for (int k = 0; k < kCount; ++k) {
    inputs->i[k] = (k + seed) % 4;
    inputs->x[k] = 1000 * seed + k;
    inputs->h[k] = k;
  }
  inputs->tensors[0] = (XlakitTensor){inputs->i, kDims, 1, XLAKIT_INT64};
  inputs->tensors[1] = (XlakitTensor){inputs->x, kDims, 1, XLAKIT_INT64};
  inputs->tensors[2] = (XlakitTensor){inputs->h, kDims, 1, XLAKIT_FLOAT64};
}

static void requireResults(const Inputs *inputs, const int64_t *y,
                           const double *negated) {
  static const int64_t kTable[] = {70, 50, 30, 10};
  for (int k = 0; k < kCount; ++k)
    REQUIRE(y[k] == kTable[inputs->i[k]] + inputs->x[k] && negated[k] == -k);
}

static XlakitStatus runOnHost(XlakitInstance *instance, int seed) {
  Inputs inputs;
  XlakitTensor outputs[2];
  fill(&inputs, seed);
  XlakitStatus status =
      xlakitInstanceRun(instance, 0, inputs.tensors, 3, outputs, 2);
  if (status == XLAKIT_OK)
    requireResults(&inputs, outputs[0].data, outputs[1].data);
  return status;
}

//===----------------------------------------------------------------------===//
// On the runtime's own device
//===----------------------------------------------------------------------===//

static void *work(void *seed) {
  XlakitInstance *instance;
  REQUIRE(xlakitInstanceCreate(model, 1, &instance) == XLAKIT_OK);
  for (int run = 0; run < 20; ++run)
    REQUIRE(runOnHost(instance, *(int *)seed + run) == XLAKIT_OK);
  return instance;
}

static void shareBetweenThreads(void) {
  pthread_t threads[3];
  int seeds[] = {0, 100, 200};
  void *instances[3];
  for (int k = 0; k < 3; ++k)
    REQUIRE(pthread_create(&threads[k], NULL, work, &seeds[k]) == 0);
  for (int k = 0; k < 3; ++k)
    pthread_join(threads[k], &instances[k]);
  // Whichever loaded the weights, they last for the others.
  for (int k = 0; k < 3; ++k) {
    REQUIRE(runOnHost(instances[k], k) == XLAKIT_OK);
    xlakitInstanceDestroy(instances[k]);
  }
}

static void goOnAfterLoss(void) {
  XlakitInstance *lost, *next;
  REQUIRE(xlakitInstanceCreate(model, 1, &lost) == XLAKIT_OK);
  REQUIRE(runOnHost(lost, 0) == XLAKIT_DEVICE_FAILED);
  REQUIRE(xlakitInstanceCreate(model, 1, &next) == XLAKIT_OK);
  REQUIRE(runOnHost(next, 0) == XLAKIT_OK);
  REQUIRE(runOnHost(lost, 0) == XLAKIT_DEVICE_FAILED);
  xlakitInstanceDestroy(lost);
  xlakitInstanceDestroy(next);
}

//===----------------------------------------------------------------------===//
// On the application's device
//===----------------------------------------------------------------------===//

/// One buffer, with room for `i`, `x` and `y` in a row.
static VkBuffer buffer;
static VkDeviceMemory memory;
static VkCommandPool pool;
static char *mapped;

static void openDevice(VkBool32 withInt64) {
  static const float kPriority = 1;
  static const VkDeviceQueueCreateInfo kQueues = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueCount = 1,
      .pQueuePriorities = &kPriority};
  static VkPhysicalDeviceFeatures features;
  static const VkDeviceCreateInfo kDevice = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &kQueues,
      .pEnabledFeatures = &features};
  features.shaderInt64 = withInt64;
  gpu = (XlakitVulkanDevice){.getInstanceProcAddr = vkGetInstanceProcAddr,
                             .apiVersion = VK_API_VERSION_1_1,
                             .createInfo = &kDevice};
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = gpu.apiVersion};
  VkInstanceCreateInfo instance = {.sType =
                                       VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                   .pApplicationInfo = &application};
  REQUIRE(VK(vkCreateInstance)(&instance, NULL, &gpu.instance) == VK_SUCCESS);
  uint32_t count = 1;
  REQUIRE(VK(vkEnumeratePhysicalDevices)(gpu.instance, &count,
                                         &gpu.physicalDevice) >= VK_SUCCESS);
  REQUIRE(VK(vkCreateDevice)(gpu.physicalDevice, &kDevice, NULL, &gpu.device) ==
          VK_SUCCESS);
  VK(vkGetDeviceQueue)(gpu.device, 0, 0, &gpu.queue);
}

static void closeDevice(void) {
  VK(vkDestroyCommandPool)(gpu.device, pool, NULL);
  VK(vkDestroyBuffer)(gpu.device, buffer, NULL);
  VK(vkFreeMemory)(gpu.device, memory, NULL);
  VK(vkDestroyDevice)(gpu.device, NULL);
  VK(vkDestroyInstance)(gpu.instance, NULL);
}

static void makeBuffer(void) {
  VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                             .size = 3 * kBytes,
                             .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  REQUIRE(VK(vkCreateBuffer)(gpu.device, &info, NULL, &buffer) == VK_SUCCESS);
  VkMemoryRequirements needs;
  VK(vkGetBufferMemoryRequirements)(gpu.device, buffer, &needs);
  VkPhysicalDeviceMemoryProperties all;
  VK(vkGetPhysicalDeviceMemoryProperties)(gpu.physicalDevice, &all);
  VkMemoryAllocateInfo allocation = {.sType =
                                         VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .allocationSize = needs.size};
  while (!(all.memoryTypes[allocation.memoryTypeIndex].propertyFlags &
           VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
    ++allocation.memoryTypeIndex;
  REQUIRE(VK(vkAllocateMemory)(gpu.device, &allocation, NULL, &memory) ==
          VK_SUCCESS);
  REQUIRE(VK(vkBindBufferMemory)(gpu.device, buffer, memory, 0) == VK_SUCCESS);
  REQUIRE(VK(vkMapMemory)(gpu.device, memory, 0, VK_WHOLE_SIZE, 0,
                          (void **)&mapped) == VK_SUCCESS);
  VkCommandPoolCreateInfo commands = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  REQUIRE(VK(vkCreateCommandPool)(gpu.device, &commands, NULL, &pool) ==
          VK_SUCCESS);
}

/// Has the GPU write `i` and `x`, and neither waits nor adds a barrier.
static void sendFrame(const Inputs *inputs) {
  VkCommandBufferAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool,
      .commandBufferCount = 1};
  VkCommandBuffer commands;
  REQUIRE(VK(vkAllocateCommandBuffers)(gpu.device, &info, &commands) ==
          VK_SUCCESS);
  VkCommandBufferBeginInfo begin = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  REQUIRE(VK(vkBeginCommandBuffer)(commands, &begin) == VK_SUCCESS);
  VK(vkCmdUpdateBuffer)(commands, buffer, 0, kBytes, inputs->i);
  VK(vkCmdUpdateBuffer)(commands, buffer, kBytes, kBytes, inputs->x);
  REQUIRE(VK(vkEndCommandBuffer)(commands) == VK_SUCCESS);
  VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
  REQUIRE(VK(vkQueueSubmit)(gpu.queue, 1, &submit, VK_NULL_HANDLE) ==
          VK_SUCCESS);
}

static void countEvent(void *count, const XlakitEvent *event) {
  *(int *)count += event->nanoseconds >= 0;
}

static void useBuffers(void) {
  XlakitInstance *instance;
  openDevice(VK_TRUE);
  makeBuffer();
  REQUIRE(xlakitInstanceCreateOnVulkan(model, 1, &gpu, &instance) == XLAKIT_OK);
  int events = 0;
  // Each bit puts one tensor in the buffer, and the last profiles.
  for (int choice = 0; choice < 16; ++choice) {
    Inputs inputs;
    fill(&inputs, choice);
    sendFrame(&inputs);
    XlakitVulkanBuffer places[5] = {{VK_NULL_HANDLE, 0, 0}};
    for (int k = 0; k < 3; ++k)
      if (choice >> k & 1)
        places[k < 2 ? k : 3] =
            (XlakitVulkanBuffer){buffer, k * kBytes, kBytes};
    for (int k = 0; k < 2; ++k)
      if (places[k].buffer)
        inputs.tensors[k].data = NULL;
    xlakitInstanceSetProfiler(instance, choice & 8 ? countEvent : NULL,
                              &events);
    XlakitTensor outputs[2];
    REQUIRE(xlakitInstanceRunOnVulkan(instance, 0, inputs.tensors, places, 3,
                                      outputs, places + 3, 2) == XLAKIT_OK);
    REQUIRE(!outputs[0].data == !!places[3].buffer &&
            outputs[0].dims[0] == kCount);
    requireResults(&inputs,
                   places[3].buffer ? mapped + 2 * kBytes : outputs[0].data,
                   outputs[1].data);
    REQUIRE(runOnHost(instance, choice + 50) == XLAKIT_OK);
  }
  REQUIRE(events > 0);
  xlakitInstanceDestroy(instance);
  closeDevice();
}

/// `places` has three inputs and two outputs.
static void printRefusal(XlakitInstance *instance,
                         const XlakitVulkanBuffer *places) {
  Inputs inputs;
  XlakitTensor outputs[2];
  fill(&inputs, 0);
  XlakitStatus status = xlakitInstanceRunOnVulkan(
      instance, 0, inputs.tensors, places, 3, outputs, places + 3, 2);
  printf("%d %s: %s\n", status, xlakitErrorNode(), xlakitErrorMessage());
  REQUIRE(runOnHost(instance, 1) == XLAKIT_OK);
}

static void misuseBuffers(void) {
  XlakitInstance *instance;
  openDevice(VK_FALSE);
  REQUIRE(xlakitInstanceCreateOnVulkan(model, 1, &gpu, &instance) ==
          XLAKIT_INCOMPATIBLE);
  puts(xlakitErrorMessage());
  closeDevice();

  openDevice(VK_TRUE);
  makeBuffer();
  REQUIRE(xlakitInstanceCreateOnVulkan(model, 1, NULL, &instance) ==
          XLAKIT_INVALID_ARGUMENT);
  REQUIRE(xlakitInstanceCreateOnVulkan(model, 1, &gpu, &instance) == XLAKIT_OK);
  XlakitVulkanBuffer first = {buffer, 0, kBytes};
  memset(mapped, 1, kBytes);
  printRefusal(instance, (XlakitVulkanBuffer[5]){[2] = first});
  printRefusal(instance, (XlakitVulkanBuffer[5]){[4] = first});
  printRefusal(instance,
               (XlakitVulkanBuffer[5]){[1] = {buffer, 0, kBytes - 1}});
  printRefusal(instance, (XlakitVulkanBuffer[5]){
                             [1] = first, [3] = {buffer, kBytes - 8, kBytes}});
  printRefusal(instance, (XlakitVulkanBuffer[5]){[0] = first});
  xlakitInstanceDestroy(instance);

  REQUIRE(xlakitInstanceCreate(model, 1, &instance) == XLAKIT_OK);
  printRefusal(instance, (XlakitVulkanBuffer[5]){[1] = first});
  xlakitInstanceDestroy(instance);
  closeDevice();
}

int main(int count, char **arguments) {
  REQUIRE(count == 3 && xlakitModelLoad(arguments[2], &model) == XLAKIT_OK);
  if (strcmp(arguments[1], "threads") == 0)
    shareBetweenThreads();
  else if (strcmp(arguments[1], "loss") == 0)
    goOnAfterLoss();
  else if (strcmp(arguments[1], "buffers") == 0)
    useBuffers();
  else
    misuseBuffers();
  xlakitModelDestroy(model);
  return 0;
}
