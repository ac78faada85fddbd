//===- PipelineCache.h - Keeps compiled kernels on disk ---------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_PIPELINECACHE_H
#define XLAKIT_RUNTIME_LIB_VULKAN_PIPELINECACHE_H

#include "PhysicalDevice.h"

#include <filesystem>

namespace xlart::vulkan {

/// The file that holds what one driver made of one program's kernels. Nothing
/// here fails: without a folder that is fit, there is just no cache.
class PipelineCache {
public:
  /// `kernels` is a checksum of their code.
  PipelineCache(const PhysicalDevice &device, uint64_t kernels);

  bool isOn() const { return !path.empty(); }
  /// Returns nothing if the file is missing, damaged or not this one.
  std::string read() const;
  /// Replaces the file in one step, and removes those that were used longest
  /// ago if the folder is too full.
  void write(std::string_view data) const;

private:
  uint64_t key;
  std::filesystem::path path;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_PIPELINECACHE_H
