//===- Needs.cpp - What a shader needs of a GPU ---------------------------===//

#include "Target/Vulkan/Needs.h"

#include "Dialect/Vulkan/IR/Vulkan.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::xlakit::vulkan;
using namespace xlart::abi::vulkan;

static std::optional<uint32_t> getFeatures(spirv::Capability capability) {
  using enum spirv::Capability;
  switch (capability) {
  case Shader:
  case Matrix:
  case GroupNonUniform:
    return 0;
  case Int64:
    return kInt64;
  case Int16:
    return kInt16;
  case Int8:
    return kInt8;
  case Float16:
    return kFloat16;
  case StorageBuffer16BitAccess:
    return kStorage16;
  case StorageBuffer8BitAccess:
    return kStorage8;
  case DotProduct:
  case DotProductInput4x8BitPacked:
    return kIntegerDot;
  case GroupNonUniformArithmetic:
    return kSubgroupArithmetic;
  case GroupNonUniformShuffle:
    return kSubgroupShuffle;
  case VulkanMemoryModel:
    return kMemoryModel;
  case VulkanMemoryModelDeviceScope:
    return kMemoryModelDeviceScope;
  case CooperativeMatrixKHR:
    return kCooperativeMatrix;
  default:
    return std::nullopt;
  }
}

/// With the padding that a driver may put after a member or a short vector.
static uint64_t countSharedBytes(Type type) {
  constexpr uint64_t kMaxAlignment = 16;
  if (auto array = dyn_cast<spirv::ArrayType>(type))
    return array.getNumElements() * countSharedBytes(array.getElementType());
  if (auto vector = dyn_cast<VectorType>(type))
    return llvm::PowerOf2Ceil(vector.getNumElements()) *
           countSharedBytes(vector.getElementType());
  if (auto structure = dyn_cast<spirv::StructType>(type)) {
    uint64_t bytes = 0;
    for (Type member : structure.getElementTypes())
      bytes += llvm::alignTo(countSharedBytes(member), kMaxAlignment);
    return bytes;
  }
  return type.isInteger(1) ? 4 : type.getIntOrFloatBitWidth() / 8;
}

static std::optional<Element> getElement(spirv::CooperativeMatrixType matrix) {
  Type type = matrix.getElementType();
  if (type.isF16() || type.isF32())
    return type.isF16() ? Element::F16 : Element::F32;
  if (type.isInteger(8) || type.isInteger(32))
    return type.isInteger(8) ? Element::I8 : Element::I32;
  return std::nullopt;
}

static LogicalResult addProduct(ShaderNeeds &needs,
                                spirv::KHRCooperativeMatrixMulAddOp op) {
  auto left = cast<spirv::CooperativeMatrixType>(op.getA().getType());
  auto sum = cast<spirv::CooperativeMatrixType>(op.getType());
  std::optional<Element> operands = getElement(left), sums = getElement(sum);
  if (!operands || !sums || sum.getScope() != spirv::Scope::Subgroup)
    return op.emitOpError("has a type that the runtime can't ask a device for");
  needs.matrixProducts.push_back(
      {sum.getRows(), sum.getColumns(), left.getColumns(), *operands, *sums});
  return success();
}

static bool isExtendedSubgroupOp(Operation *op) {
  return op->getName().stripDialect().starts_with("GroupNonUniform") &&
         llvm::any_of(op->getResultTypes(), [](Type type) {
           return !llvm::is_contained(
               {1u, 32u}, getElementTypeOrSelf(type).getIntOrFloatBitWidth());
         });
}

static LogicalResult addNeeds(ShaderNeeds &needs, Operation *op) {
  if (auto shader = dyn_cast<spirv::ModuleOp>(op)) {
    for (spirv::Capability capability :
         shader.getVceTriple()->getCapabilities()) {
      std::optional<uint32_t> features = getFeatures(capability);
      if (!features)
        return emitError(op->getLoc(),
                         "the runtime can't ask a device for the capability ")
               << stringifyCapability(capability);
      needs.features |= *features;
    }
  } else if (auto variable = dyn_cast<spirv::GlobalVariableOp>(op)) {
    auto pointer = cast<spirv::PointerType>(variable.getType());
    if (pointer.getStorageClass() == spirv::StorageClass::Workgroup)
      needs.kernel.sharedBytes += countSharedBytes(pointer.getPointeeType());
  } else if (auto mode = dyn_cast<spirv::ExecutionModeOp>(op)) {
    if (mode.getExecutionMode() == spirv::ExecutionMode::LocalSize)
      for (auto [size, value] :
           llvm::zip(needs.kernel.workgroupSize, mode.getValues()))
        size = cast<IntegerAttr>(value).getInt();
  } else if (auto product = dyn_cast<spirv::KHRCooperativeMatrixMulAddOp>(op)) {
    return addProduct(needs, product);
  } else if (isExtendedSubgroupOp(op)) {
    needs.features |= kSubgroupTypes;
  }
  return success();
}

FailureOr<ShaderNeeds> xlakit::vulkan::findNeeds(ModuleOp kernel) {
  ShaderNeeds needs;
  for (auto shader : kernel.getOps<spirv::ModuleOp>())
    if (shader
            .walk(
                [&](Operation *op) { return WalkResult(addNeeds(needs, op)); })
            .wasInterrupted())
      return failure();
  auto size =
      kernel->getAttrOfType<IntegerAttr>(VulkanDialect::kSubgroupSizeAttr);
  if (!size)
    return needs;
  if (!llvm::isPowerOf2_64(size.getInt()) ||
      needs.kernel.workgroupSize[0] % size.getInt() != 0)
    return emitError(kernel.getLoc(), "a workgroup of ")
           << needs.kernel.workgroupSize[0]
           << " threads can't be made of full subgroups of " << size.getInt();
  needs.kernel.subgroupSize = size.getInt();
  needs.features |= kSubgroupSizeControl | kFullSubgroups;
  return needs;
}
