//===- Shader.h - From a kernel's module to SPIR-V words --------*- C++ -*-===//

#ifndef XLAKIT_TARGET_VULKAN_SHADER_H
#define XLAKIT_TARGET_VULKAN_SHADER_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::xlakit::vulkan {

/// Adds upstream's passes that give a kernel's module a `spirv.module`.
void addSPIRVConversion(OpPassManager &passes);

/// Returns the binary form of that.
FailureOr<SmallVector<uint32_t, 0>> serializeShader(ModuleOp kernel);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_TARGET_VULKAN_SHADER_H
