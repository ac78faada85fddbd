//===- Shader.cpp - From a kernel's module to SPIR-V words ----------------===//

#include "Target/Vulkan/Shader.h"

#include "Dialect/Vulkan/IR/Vulkan.h"

#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRVPass.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRVPass.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/Transforms/Passes.h"
#include "mlir/Target/SPIRV/Serialization.h"

using namespace mlir;
using namespace mlir::xlakit;

void vulkan::addSPIRVConversion(OpPassManager &passes) {
  passes.addPass(createConvertMathToSPIRVPass());
  passes.addPass(createConvertGPUToSPIRVPass(/*mapMemorySpace=*/true));
  OpPassManager &shader = passes.nest<spirv::ModuleOp>();
  shader.addPass(spirv::createSPIRVLowerABIAttributesPass());
  shader.addPass(spirv::createSPIRVUpdateVCEPass());
}

FailureOr<SmallVector<uint32_t, 0>> vulkan::serializeShader(ModuleOp kernel) {
  auto shaders = kernel.getOps<spirv::ModuleOp>();
  if (shaders.empty())
    return kernel.emitOpError("has no spirv.module");
  spirv::ModuleOp shader = *shaders.begin();
  // Drivers read such a buffer through their faster caches.
  ArrayRef<int64_t> readOnly =
      kernel->getAttrOfType<DenseI64ArrayAttr>(VulkanDialect::kReadOnlyAttr);
  for (auto variable : shader.getOps<spirv::GlobalVariableOp>())
    if (variable.getBinding() &&
        llvm::is_contained(readOnly, *variable.getBinding()))
      variable->setAttr("non_writable", UnitAttr::get(kernel.getContext()));
  // A check's atomic orders nothing. Upstream has it acquire and release, but
  // names no memory for that, which Vulkan forbids.
  shader.walk([&](spirv::AtomicUMinOp op) {
    op.setSemantics(spirv::MemorySemantics::None);
    if (shader.getMemoryModel() == spirv::MemoryModel::Vulkan)
      op.setMemoryScope(spirv::Scope::QueueFamily);
  });
  SmallVector<uint32_t, 0> words;
  if (failed(spirv::serialize(shader, words, {.emitSymbolName = false})))
    return failure();
  return words;
}
