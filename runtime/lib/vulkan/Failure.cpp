//===- Failure.cpp - How this folder reports errors -----------------------===//

#include "Failure.h"

using namespace xlart;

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
