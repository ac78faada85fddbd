//===- TargetEnv.cpp - A device as attributes -----------------------------===//

#include "Dialect/Vulkan/IR/Device.h"
#include "Dialect/Vulkan/IR/Vulkan.h"

#include "mlir/Dialect/SPIRV/IR/TargetAndABI.h"

using namespace mlir;
using namespace mlir::xlakit::vulkan;
using spirv::Capability, spirv::Extension;

static constexpr std::pair<bool Device::*, Capability> kFeatures[] = {
    {&Device::hasInt64, Capability::Int64},
    {&Device::hasFloat16, Capability::Float16},
    {&Device::hasIntegerDot, Capability::DotProductInput4x8BitPacked},
    {&Device::hasSubgroupArithmetic, Capability::GroupNonUniformArithmetic}};

static constexpr std::pair<int64_t Device::*, StringLiteral> kLimits[] = {
    {&Device::storageBuffers, "storage_buffers"},
    {&Device::bufferBytes, "buffer_bytes"},
    {&Device::computeUnits, "compute_units"}};

spirv::TargetEnvAttr Device::getTargetEnv(MLIRContext *context) const {
  Builder b(context);
  SmallVector<Capability> capabilities = {Capability::Shader,
                                          Capability::GroupNonUniform};
  SmallVector<Extension> extensions = {
      Extension::SPV_KHR_storage_buffer_storage_class};
  for (auto [field, capability] : kFeatures)
    if (this->*field)
      capabilities.push_back(capability);
  if (hasIntegerDot) {
    capabilities.push_back(Capability::DotProduct);
    extensions.push_back(Extension::SPV_KHR_integer_dot_product);
  }
  ArrayAttr matrices;
  if (matrix) {
    capabilities.push_back(Capability::CooperativeMatrixKHR);
    extensions.push_back(Extension::SPV_KHR_cooperative_matrix);
    matrices = b.getArrayAttr(spirv::CooperativeMatrixPropertiesKHRAttr::get(
        context, matrix->rows, matrix->columns, matrix->depth, b.getF16Type(),
        b.getF16Type(), b.getF32Type(), b.getF32Type(), /*acc_sat=*/false,
        b.getAttr<spirv::ScopeAttr>(spirv::Scope::Subgroup)));
  }
  // Upstream has these two only from 1.6 on, whatever the extensions.
  auto version =
      hasIntegerDot || matrix ? spirv::Version::V_1_6 : spirv::Version::V_1_3;
  auto threads = static_cast<int>(workgroupSize);
  return spirv::TargetEnvAttr::get(
      spirv::VerCapExtAttr::get(version, capabilities, extensions, context),
      spirv::ResourceLimitsAttr::get(
          context, static_cast<int>(sharedBytes), threads,
          b.getI32ArrayAttr({threads, 1, 1}), static_cast<int>(subgroupSize),
          std::nullopt, std::nullopt, matrices, ArrayAttr()),
      spirv::ClientAPI::Vulkan, spirv::Vendor::Unknown,
      isDiscrete ? spirv::DeviceType::DiscreteGPU : spirv::DeviceType::Unknown);
}

void Device::attachTo(Operation *op) const {
  Builder b(op->getContext());
  NamedAttrList limits;
  for (auto [field, name] : kLimits)
    limits.append(name, b.getI64IntegerAttr(this->*field));
  op->setAttr(VulkanDialect::kLimitsAttr, b.getDictionaryAttr(limits));
  op->setAttr(spirv::getTargetEnvAttrName(), getTargetEnv(op->getContext()));
}

void Device::detachFrom(Operation *op) {
  op->removeAttr(VulkanDialect::kLimitsAttr);
  op->removeAttr(spirv::getTargetEnvAttrName());
}

static std::optional<MatrixShape> findMatrix(ArrayAttr all) {
  for (Attribute attribute : all ? all.getValue() : ArrayRef<Attribute>()) {
    auto one = dyn_cast<spirv::CooperativeMatrixPropertiesKHRAttr>(attribute);
    if (one && one.getAType().isF16() && one.getBType().isF16() &&
        one.getCType().isF32() && one.getResultType().isF32() &&
        one.getScope().getValue() == spirv::Scope::Subgroup)
      if (MatrixShape shape{one.getMSize(), one.getNSize(), one.getKSize()};
          shape.isUsable())
        return shape;
  }
  return std::nullopt;
}

Device Device::lookUp(Operation *op) {
  Device device;
  if (spirv::TargetEnvAttr target = spirv::lookupTargetEnv(op)) {
    for (auto [field, capability] : kFeatures)
      device.*field = llvm::is_contained(target.getCapabilities(), capability);
    spirv::ResourceLimitsAttr limits = target.getResourceLimits();
    device.sharedBytes = limits.getMaxComputeSharedMemorySize();
    device.workgroupSize = limits.getMaxComputeWorkgroupInvocations();
    device.subgroupSize = limits.getSubgroupSize();
    device.matrix = findMatrix(limits.getCooperativeMatrixPropertiesKhr());
    device.isDiscrete =
        target.getDeviceType() == spirv::DeviceType::DiscreteGPU;
  }
  while (op && !op->hasAttr(VulkanDialect::kLimitsAttr))
    op = op->getParentOp();
  if (auto limits =
          op ? op->getAttrOfType<DictionaryAttr>(VulkanDialect::kLimitsAttr)
             : nullptr)
    for (auto [field, name] : kLimits)
      if (auto number = limits.getAs<IntegerAttr>(name))
        device.*field = number.getValue().getSExtValue();
  device.clamp();
  return device;
}
