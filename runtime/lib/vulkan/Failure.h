//===- Failure.h - How this folder reports errors ---------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_FAILURE_H
#define XLAKIT_RUNTIME_LIB_VULKAN_FAILURE_H

#include "Error.h"

#include <string>
#include <vulkan/vulkan_core.h>

namespace xlart::vulkan {

/// Thrown within this folder, and caught by `guard`.
struct Failure {
  XlakitStatus status;
  std::string message;
  /// The input or output that it is about, if any.
  const char *node = "";
};

/// Throws unless `result` is a success. `action` completes "can't ...".
void check(VkResult result, const char *action);

/// Runs `work`, and records what it throws as the thread's last failure.
template <typename Work>
XlakitStatus guard(Work work) noexcept try {
  return work();
} catch (const Failure &failure) {
  return fail(failure.status, failure.message, failure.node);
} catch (const std::bad_alloc &) {
  return fail(XLAKIT_OUT_OF_MEMORY, "out of memory");
}

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_FAILURE_H
