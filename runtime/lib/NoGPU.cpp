//===- NoGPU.cpp - Stands in for Vulkan in a build without it -------------===//

#include "Error.h"
#include "GPU.h"

using namespace xlart;

static XlakitStatus refuse() {
  return fail(XLAKIT_DEVICE_FAILED,
              "this runtime was built without Vulkan; install Vulkan's "
              "headers, and build it again");
}

XlakitStatus GPU::create(const abi::vulkan::Program &, Choice,
                         std::unique_ptr<GPU> &) {
  return refuse();
}

XlakitStatus xlakitListDevices(XlakitDeviceVisitor, void *) { return refuse(); }

XlakitStatus xlakitDescribeDevice(int32_t, XlakitDeviceVisitor, void *) {
  return refuse();
}

// As xlakit/vulkan.h has them, which needs Vulkan's headers.
struct XlakitVulkanBuffer;
extern "C" {
XLAKIT_API XlakitStatus xlakitInstanceCreateOnVulkan(
    const XlakitModel *, int32_t, const XlakitVulkanDevice *,
    XlakitInstance **instance) {
  *instance = nullptr;
  return refuse();
}

XLAKIT_API XlakitStatus xlakitInstanceRunOnVulkan(
    XlakitInstance *, int32_t, const XlakitTensor *, const XlakitVulkanBuffer *,
    int32_t, XlakitTensor *, const XlakitVulkanBuffer *, int32_t) {
  return refuse();
}
}
