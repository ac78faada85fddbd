//===- VulkanOptions.h - How to compile for a GPU ---------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_VULKAN_VULKANOPTIONS_H
#define XLAKIT_TARGET_VULKAN_VULKANOPTIONS_H

#include <optional>
#include <string>

namespace mlir::xlakit {

/// What a GPU stores and multiplies float32 tensors as. Sums stay in float32.
enum class Precision { F32, F16 };

struct VulkanOptions {
  /// What the device has beyond Vulkan 1.1's guarantees, such as
  /// "storage-buffers=16,int64". The driver also takes the word "auto", and has
  /// defaults of its own: see `resolveDescription`.
  std::optional<std::string> deviceDescription = {};
  Precision precision = Precision::F32;
  /// The path of a file that `xlakit tune` wrote, or "".
  std::string tuning = {};
};

} // namespace mlir::xlakit

#endif // XLAKIT_TARGET_VULKAN_VULKANOPTIONS_H
