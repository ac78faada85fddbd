//===- Needs.h - What a shader needs of a GPU -------------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_VULKAN_NEEDS_H
#define XLAKIT_TARGET_VULKAN_NEEDS_H

#include "VulkanABI.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::xlakit::vulkan {

struct ShaderNeeds {
  /// Bits of `xlart::abi::vulkan::Feature`.
  uint32_t features = 0;
  SmallVector<xlart::abi::vulkan::MatrixProduct> matrixProducts;
  /// Has neither its code nor its bindings.
  xlart::abi::vulkan::Kernel kernel = {};
};

/// Reads them off the `spirv.module` in `kernel`. Fails if that has a need
/// which the runtime could not check.
FailureOr<ShaderNeeds> findNeeds(ModuleOp kernel);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_TARGET_VULKAN_NEEDS_H
