//===- CPUDescription.cpp - What the target CPU can do --------------------===//

#include "HostCPU.h"
#include "ModuleABI.h"
#include "Target/CPU/Backend.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <unistd.h>

using namespace mlir;
using namespace mlir::xlakit;

#define FEATURE_NAME(name, ...) name,
static constexpr StringLiteral kX86Features[] = {
    XLART_X86_FEATURES(FEATURE_NAME)};
static constexpr StringLiteral kArmFeatures[] = {
    XLART_ARM_FEATURES(FEATURE_NAME)};
static constexpr StringLiteral kArm32Features[] = {
    XLART_ARM32_FEATURES(FEATURE_NAME)};

/// Returns those that code may use. For a target that we lack, there are none.
static ArrayRef<StringLiteral> listFeatures(const llvm::Triple &triple) {
  if (!triple.isOSLinux() || triple.isX32())
    return {};
  switch (triple.getArch()) {
  case llvm::Triple::x86_64:
    return kX86Features;
  case llvm::Triple::aarch64:
    return kArmFeatures;
  case llvm::Triple::arm:
    if (triple.getSubArch() == llvm::Triple::ARMSubArch_v7 &&
        triple.getEnvironment() == llvm::Triple::GNUEABIHF)
      return kArm32Features;
    return {};
  default:
    return {};
  }
}

static const llvm::Target *findTarget(const llvm::Triple &triple) {
  [[maybe_unused]] static bool initialized = [] {
    llvm::InitializeAllTargetInfos();
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    return true;
  }();
  std::string ignored;
  return llvm::TargetRegistry::lookupTarget(triple, ignored);
}

static StringRef getBaseline(const llvm::Triple &triple) {
  return triple.isX86() ? "x86-64" : "generic";
}

/// Returns the best instruction for integer products on whole registers.
static StringRef chooseDot(const CPUDescription &cpu) {
  auto has = [&](StringRef feature) {
    return llvm::is_contained(cpu.features, feature);
  };
  if (!cpu.triple.isX86())
    return has("dotprod") ? "sdot" : "plain";
  if (has(cpu.vectorBytes == 64 ? "avx512vnni" : "avxvnni"))
    return "vpdpbusd";
  return cpu.vectorBytes == 16 ||
                 has(cpu.vectorBytes == 64 ? "avx512bw" : "avx2")
             ? "pmaddwd"
             : "plain";
}

/// Returns the L2 cache that each core of that name has at least.
static int64_t getCacheBytes(StringRef name) {
  return llvm::StringSwitch<int64_t>(name)
      .Cases({"sapphirerapids", "emeraldrapids", "graniterapids"}, 2 << 20)
      .Case("icelake-server", 1280 << 10)
      .Cases({"skylake-avx512", "cascadelake", "znver4", "znver5"}, 1 << 20)
      .Cases({"znver1", "znver2", "znver3"}, 512 << 10)
      .Default(256 << 10);
}

llvm::Expected<CPUDescription>
xlakit::describeCPU(const CPUTargetOptions &options) {
  llvm::Triple host(llvm::sys::getProcessTriple());
  CPUDescription cpu;
  cpu.triple = options.triple.empty()
                   ? host
                   : llvm::Triple(llvm::Triple::normalize(options.triple));
  const llvm::Target *target = findTarget(cpu.triple);
  if (!target || listFeatures(cpu.triple).empty())
    return llvm::createStringError(
        "can't compile for '" + options.triple +
        "'; try x86_64-linux-gnu, aarch64-linux-gnu or armv7-linux-gnueabihf");

  bool isHost = (options.cpu.empty() || options.cpu == "native") &&
                cpu.triple.getArch() == host.getArch();
  cpu.tuneFor = isHost                ? llvm::sys::getHostCPUName().str()
                : options.cpu.empty() ? getBaseline(cpu.triple).str()
                                      : options.cpu;
  auto getInfo = [&](StringRef name) {
    return std::unique_ptr<llvm::MCSubtargetInfo>(
        target->createMCSubtargetInfo(cpu.triple, name, ""));
  };
  // LLVM may name a CPU that it does not know as one that it can't tune for.
  if (isHost && !getInfo("")->isCPUStringValid(cpu.tuneFor))
    cpu.tuneFor = getBaseline(cpu.triple);
  if (!getInfo("")->isCPUStringValid(cpu.tuneFor))
    return llvm::createStringError(
        "there is no CPU '" + cpu.tuneFor + "' for " +
        cpu.triple.getArchName() + "; try LLVM's names, such as " +
        (cpu.triple.isX86() ? "x86-64-v3" : "cortex-a72"));

  // A virtual machine may hide features that the CPU's name implies.
  std::unique_ptr<llvm::MCSubtargetInfo> info = getInfo(cpu.tuneFor);
  // On 32-bit Arm, the code needs both of the features.
  for (StringRef feature : listFeatures(cpu.triple))
    if (cpu.triple.isARM() ||
        (isHost ? xlart::hasCPUFeature(feature)
                : info->checkFeatures("+" + feature.str())))
      cpu.features.push_back(feature);

  bool hasAVX512 = llvm::is_contained(cpu.features, "avx512vl");
  cpu.vectorBytes = hasAVX512                                 ? 64
                    : llvm::is_contained(cpu.features, "avx") ? 32
                                                              : 16;
  cpu.registers = hasAVX512 || cpu.triple.isAArch64() ? 32 : 16;
  int64_t cacheBytes = isHost ? sysconf(_SC_LEVEL2_CACHE_SIZE) : 0;
  cpu.cacheBytes = cacheBytes > 0 ? cacheBytes : getCacheBytes(cpu.tuneFor);
  cpu.dot = chooseDot(cpu);
  return cpu;
}

std::unique_ptr<llvm::TargetMachine>
xlakit::createTargetMachine(const CPUDescription &cpu) {
  std::string features;
  for (StringRef feature : cpu.features)
    features += (features.empty() ? "+" : ",+") + feature.str();
  return std::unique_ptr<llvm::TargetMachine>(
      findTarget(cpu.triple)
          ->createTargetMachine(cpu.triple, getBaseline(cpu.triple), features,
                                llvm::TargetOptions(), llvm::Reloc::PIC_));
}
