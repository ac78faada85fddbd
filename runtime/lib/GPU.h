//===- GPU.h - Runs a model's parts on a Vulkan device ----------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_GPU_H
#define XLAKIT_RUNTIME_LIB_GPU_H

#include "VulkanABI.h"
#include "xlakit/runtime.h"

#include <memory>

struct XlakitVulkanDevice;

namespace xlart {

/// One instance's program, loaded on a device. Nothing here names Vulkan,
/// so that the runtime builds without it.
class GPU {
public:
  /// A driver's threads and handles do not survive a fork.
  static constexpr char kLostInFork[] =
      "the GPU can't be used in a process that was forked while Vulkan was "
      "open; start workers with spawn or exec, or fork before the first run";

  struct Choice {
    /// In `xlakitListDevices`, or -1 for the best.
    int32_t position = -1;
    /// If not null, the application's own device instead.
    const XlakitVulkanDevice *lent = nullptr;
  };

  static XlakitStatus create(const abi::vulkan::Program &program, Choice device,
                             std::unique_ptr<GPU> &gpu);
  virtual ~GPU() = default;

  virtual const char *getName() const = 0;
  /// Runs a part and waits for it. `buffers` are its inputs, then its outputs.
  virtual XlakitStatus run(int64_t part, void *const *buffers,
                           XlakitProfiler profiler, void *user) noexcept = 0;
};

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_GPU_H
