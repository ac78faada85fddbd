//===- SplitKernel.h - Shares a sum among workgroups ------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_SPLITKERNEL_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_SPLITKERNEL_H

#include "Dialect/Vulkan/IR/Vulkan.h"

namespace mlir::xlakit::vulkan {

/// Moves the reduction of `kernel`, whose schedule fits and has parts, into a
/// new kernel that gives each part's result. `kernel` is left to add those up
/// and to finish, with no schedule.
void splitIntoParts(KernelOp kernel);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_SPLITKERNEL_H
