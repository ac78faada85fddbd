//===- SharedProgram.h - What a model's instances share ---------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_SHAREDPROGRAM_H
#define XLAKIT_RUNTIME_LIB_VULKAN_SHAREDPROGRAM_H

#include "Pipelines.h"

namespace xlart::vulkan {

/// A program's weights and pipelines on one device. They never change.
class SharedProgram {
public:
  /// Loads them, unless another instance has.
  static std::shared_ptr<SharedProgram> get(const Program &program,
                                            GPU::Choice choice);
  SharedProgram(const Program &program, std::shared_ptr<Device> device);
  bool hasFailed() const { return device->hasFailed(); }

  const std::shared_ptr<Device> device;

private:
  Resources resources;

public:
  /// Made first, so that a driver with no hardware behind it still compiles
  /// them.
  const std::vector<Pipeline> pipelines;
  const Buffer weights;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_SHAREDPROGRAM_H
