//===- GenerateThread.h - One thread's code ---------------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_VULKANTOGPU_GENERATETHREAD_H
#define XLAKIT_CONVERSION_VULKANTOGPU_GENERATETHREAD_H

#include "Conversion/VulkanToGPU/KernelBuilder.h"
#include "Dialect/Vulkan/IR/Vulkan.h"

namespace mlir::xlakit::vulkan {

/// Builds the phases of `kernel`, whose schedules fit. `places` are those of
/// its operands.
void generateThread(KernelBuilder &b, KernelOp kernel, ArrayRef<Place> places);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_VULKANTOGPU_GENERATETHREAD_H
