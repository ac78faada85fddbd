//===- Placement.h - Which ops run on the GPU -------------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_PLACEMENT_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_PLACEMENT_H

#include "Dialect/Vulkan/IR/Device.h"
#include "Dialect/Vulkan/Placement.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::xlakit::vulkan {

using OpSet = DenseSet<Operation *>;

/// Returns true if the layer `op` takes bytes and gives its 32-bit sums as they
/// are, as it does within a dynamic-range layer.
bool isUnscaledLayer(Operation *op);

/// Returns true if the quantized dense layer `op` gives more bits than a
/// float32 holds.
bool hasWideResult(Operation *op);

/// Returns the graph ops of `module` that run on `device`, without constants.
/// Records on `module` how many do not, and why.
OpSet chooseGPUOps(ModuleOp module, const Device &device);

/// Returns what `chooseGPUOps` recorded, and counts the parts and kernels.
Placement getPlacement(ModuleOp module);

/// Returns the module that holds the parts, or null.
ModuleOp getDeviceModule(ModuleOp module);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_PLACEMENT_H
