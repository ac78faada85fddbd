//===- Vulkan.h - The GPU's buffers and commands ----------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_IR_VULKAN_H
#define XLAKIT_DIALECT_VULKAN_IR_VULKAN_H

#include "Dialect/Vulkan/IR/Schedule.h"
#include "VulkanABI.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Dialect/Vulkan/IR/VulkanDialect.h.inc"
#include "Dialect/Vulkan/IR/VulkanEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/Vulkan/IR/VulkanAttrs.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Vulkan/IR/Vulkan.h.inc"

namespace mlir::xlakit::vulkan {

namespace abi = xlart::abi::vulkan;

/// Returns the bytes of a tensor of static shape, and the bytes that it takes
/// on the device, where kernels may touch the padding.
int64_t countBytes(Type tensor);
int64_t countPaddedBytes(Type tensor);

/// Gives each distinct constant of all parts one offset.
class WeightPool {
public:
  int64_t place(ElementsAttr value);

private:
  DenseMap<Attribute, int64_t> offsets;
  int64_t bytes = 0;
};

/// Returns where a buffer lies, once the arena is planned.
abi::ByteRange locate(Value buffer);
/// Returns the least range that holds two of the same pool.
abi::ByteRange join(const abi::ByteRange &a, const abi::ByteRange &b);

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_IR_VULKAN_H
