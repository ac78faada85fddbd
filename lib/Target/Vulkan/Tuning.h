//===- Tuning.h - Kernels and schedules in tuning files ---------*- C++ -*-===//

#ifndef XLAKIT_TARGET_VULKAN_TUNING_H
#define XLAKIT_TARGET_VULKAN_TUNING_H

#include "Dialect/Vulkan/IR/Device.h"
#include "Dialect/Vulkan/IR/Vulkan.h"

namespace mlir::xlakit::vulkan {

/// Returns a hash of what `kernel` computes. Names and the values of constants
/// don't count, so layers that differ only in what they learned have one key.
std::string getTuningKey(KernelOp kernel);

/// Returns the schedules that fit `kernel`, with the default first.
SmallVector<ScheduleAttr> getCandidateSchedules(KernelOp kernel,
                                                const Device &device);

/// Returns `schedule` as a tuning file has it.
std::string getTuningText(ScheduleAttr schedule);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_TARGET_VULKAN_TUNING_H
