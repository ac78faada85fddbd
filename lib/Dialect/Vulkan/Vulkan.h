//===- Vulkan.h - The GPU's buffers and commands ----------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_VULKAN_H
#define XLAKIT_DIALECT_VULKAN_VULKAN_H

#include "VulkanABI.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/Pass.h"

#include "Dialect/Vulkan/VulkanDialect.h.inc"
#include "Dialect/Vulkan/VulkanEnums.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Vulkan/Vulkan.h.inc"

namespace mlir::xlakit::vulkan {

namespace abi = xlart::abi::vulkan;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Dialect/Vulkan/Passes.h.inc"

/// Returns the bytes of a tensor of static shape, and the bytes that it takes
/// on the device, where kernels may touch the padding.
int64_t countBytes(Type tensor);
int64_t countPaddedBytes(Type tensor);

/// Returns where a buffer lies, once the arena is planned.
abi::ByteRange locate(Value buffer);
/// Returns the least range that holds two of the same pool.
abi::ByteRange join(const abi::ByteRange &a, const abi::ByteRange &b);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_VULKAN_H
