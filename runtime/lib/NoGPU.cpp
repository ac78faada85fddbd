//===- NoGPU.cpp - Stands in for Vulkan in a build without it -------------===//

#include "Error.h"
#include "GPU.h"

using namespace xlart;

static XlakitStatus refuse() {
  return fail(XLAKIT_DEVICE_FAILED,
              "this runtime was built without Vulkan; install volk and "
              "Vulkan's headers, and build it again");
}

XlakitStatus GPU::create(const abi::vulkan::Program &, int32_t,
                         std::unique_ptr<GPU> &) {
  return refuse();
}

XlakitStatus xlakitListDevices(XlakitDeviceVisitor, void *) { return refuse(); }
