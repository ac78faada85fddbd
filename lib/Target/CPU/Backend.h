//===- Backend.h - From LLVM IR to a shared object --------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_CPU_BACKEND_H
#define XLAKIT_TARGET_CPU_BACKEND_H

#include "Dialect/Graph/Signature.h"
#include "Target/CPU/CPUTarget.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::xlakit {

struct CPUDescription {
  llvm::Triple triple;
  /// The CPU to schedule for. Instructions come from `features` alone, so that
  /// the loader can check for all of them.
  std::string tuneFor;
  SmallVector<StringRef> features;
  int64_t vectorBytes, registers, cacheBytes;
  /// As in `LowerToCPUOptions`.
  std::string dot;
};

llvm::Expected<CPUDescription> describeCPU(const CPUTargetOptions &options);
std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const CPUDescription &cpu);

/// Adds the passes of `--lower-to-cpu` up to the planning of the arena.
void addBufferPlanning(OpPassManager &passes, const LowerToCPUOptions &options);

/// Returns the name that the function of signature `index` is compiled under.
/// A signature's own name is user text, and might be `memcpy`.
std::string getEntryName(size_t index);

/// The global that holds the GPU's program, in a model that has one.
constexpr llvm::StringLiteral kVulkanProgramName = "xlakit.vulkan";

/// Adds the `abi::Module` and the `abi::Note`, and hides all else.
void addModuleDescriptor(llvm::Module &module,
                         ArrayRef<graph::Signature> signatures,
                         const CPUDescription &cpu, ModuleOp lowered);

SmallString<0> emitObject(llvm::Module &module, const CPUDescription &cpu);

/// Links `object`, and fills in the checksum.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
linkModel(StringRef object, const llvm::Triple &triple);

} // namespace mlir::xlakit

#endif // XLAKIT_TARGET_CPU_BACKEND_H
