//===- Shader.cpp - From a kernel's module to SPIR-V words ----------------===//

#include "Target/Vulkan/Shader.h"

#include "Dialect/Vulkan/IR/Vulkan.h"

#include "mlir/Conversion/GPUToSPIRV/GPUToSPIRVPass.h"
#include "mlir/Conversion/MathToSPIRV/MathToSPIRVPass.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/SPIRV/Transforms/Passes.h"
#include "mlir/Target/SPIRV/Serialization.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::xlakit;

void vulkan::addSPIRVConversion(OpPassManager &passes) {
  passes.addPass(createConvertMathToSPIRVPass());
  passes.addPass(createConvertGPUToSPIRVPass(/*mapMemorySpace=*/true));
  OpPassManager &shader = passes.nest<spirv::ModuleOp>();
  shader.addPass(spirv::createSPIRVLowerABIAttributesPass());
  shader.addPass(spirv::createSPIRVUpdateVCEPass());
}

/// Cooperative matrices need that model, and upstream converts only to GLSL's,
/// in which shared memory is coherent without being told to be. They also need
/// a subgroup's number, whose capability upstream leaves out.
static void useVulkanMemoryModel(spirv::ModuleOp shader) {
  using namespace spirv;
  VerCapExtAttr needs = shader.getVceTriple().value();
  SetVector<Capability> capabilities(llvm::from_range, needs.getCapabilities());
  SetVector<Extension> extensions(llvm::from_range, needs.getExtensions());
  capabilities.insert_range(
      std::array{Capability::VulkanMemoryModel, Capability::GroupNonUniform});
  extensions.insert(Extension::SPV_KHR_vulkan_memory_model);
  shader.setVceTripleAttr(
      VerCapExtAttr::get(needs.getVersion(), capabilities.getArrayRef(),
                         extensions.getArrayRef(), shader.getContext()));
  shader.setMemoryModel(MemoryModel::Vulkan);
  auto isShared = [](Value pointer) {
    return cast<PointerType>(pointer.getType()).getStorageClass() ==
           StorageClass::Workgroup;
  };
  shader.walk([&](Operation *op) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<LoadOp, StoreOp>([&](auto access) {
          if (isShared(access.getPtr()))
            access.setMemoryAccess(MemoryAccess::NonPrivatePointer);
        })
        .Case<KHRCooperativeMatrixLoadOp, KHRCooperativeMatrixStoreOp>(
            [](auto access) {
              access.setMemoryOperand(MemoryAccess::NonPrivatePointer);
            })
        .Case([](ControlBarrierOp barrier) {
          barrier.setMemorySemantics(barrier.getMemorySemantics() |
                                     MemorySemantics::MakeAvailable |
                                     MemorySemantics::MakeVisible);
        });
  });
}

/// Upstream has dot products and matrices only from SPIR-V 1.6 on, but their
/// extensions give them to Vulkan 1.1. There an entry point lists only inputs.
static void keepToVulkan11(spirv::ModuleOp shader) {
  spirv::VerCapExtAttr needs = shader.getVceTriple().value();
  shader.setVceTripleAttr(spirv::VerCapExtAttr::get(
      std::min(needs.getVersion(), spirv::Version::V_1_3),
      llvm::to_vector(needs.getCapabilities()),
      llvm::to_vector(needs.getExtensions()), shader.getContext()));
  SmallVector<Attribute> inputs;
  for (auto variable : shader.getOps<spirv::GlobalVariableOp>())
    if (variable.storageClass() == spirv::StorageClass::Input)
      inputs.push_back(SymbolRefAttr::get(variable));
  for (auto entry : shader.getOps<spirv::EntryPointOp>())
    entry.setInterfaceAttr(ArrayAttr::get(shader.getContext(), inputs));
}

/// Upstream sets a loop's results at the end of each trip. That leaves them
/// undefined with no trip, and has some drivers keep each sum in two registers.
static void setResultsInHeader(spirv::LoopOp loop) {
  Block *header = loop.getHeaderBlock();
  // The first argument is the counter.
  auto *carry = header->args_begin();
  for (auto store : llvm::make_early_inc_range(
           loop.getContinueBlock()->getOps<spirv::StoreOp>())) {
    if (!store.getPtr().getDefiningOp<spirv::VariableOp>())
      continue;
    store.getValueMutable().assign(*++carry);
    store->moveBefore(&header->front());
  }
}

FailureOr<SmallVector<uint32_t, 0>> vulkan::serializeShader(ModuleOp kernel) {
  auto shaders = kernel.getOps<spirv::ModuleOp>();
  if (shaders.empty())
    return kernel.emitOpError("has no spirv.module");
  spirv::ModuleOp shader = *shaders.begin();
  if (llvm::is_contained(shader.getVceTriple()->getCapabilities(),
                         spirv::Capability::CooperativeMatrixKHR))
    useVulkanMemoryModel(shader);
  keepToVulkan11(shader);
  shader.walk(setResultsInHeader);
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
