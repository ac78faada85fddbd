//===- HostCPU.cpp - What this machine can run ----------------------------===//

#include "HostCPU.h"

#include "ModuleABI.h"

#include <elf.h>
#include <sched.h>
#include <sys/auxv.h>

#if defined(__x86_64__)
static constexpr uint16_t kHostMachine = EM_X86_64;
#define CHECK_FEATURE(name)                                                    \
  if (feature == (name))                                                       \
    return __builtin_cpu_supports(name);
#define HOST_FEATURES XLART_X86_FEATURES
#elif defined(__aarch64__)
#include <asm/hwcap.h>
static constexpr uint16_t kHostMachine = EM_AARCH64;
#define CHECK_FEATURE(name, word, bit)                                         \
  if (feature == (name))                                                       \
    return getauxval(word) & (bit);
#define HOST_FEATURES XLART_ARM_FEATURES
#else
#error "xlakit runs on x86-64 and AArch64"
#endif

static bool hasFeature(std::string_view feature) {
  HOST_FEATURES(CHECK_FEATURE)
  return false;
}

static std::string getMachineName(uint16_t machine) {
  return machine == EM_X86_64    ? "x86-64"
         : machine == EM_AARCH64 ? "AArch64"
                                 : "an unknown architecture";
}

std::string xlart::checkMachine(uint16_t machine) {
  if (machine == kHostMachine)
    return "";
  return "was compiled for " + getMachineName(machine) +
         ", but this machine is " + getMachineName(kHostMachine);
}

std::string xlart::checkFeatures(std::string_view features) {
  std::string missing;
  while (!features.empty()) {
    std::string_view feature = features.substr(0, features.find(','));
    features.remove_prefix(std::min(feature.size() + 1, features.size()));
    if (!hasFeature(feature))
      missing.append(missing.empty() ? "" : ", ").append(feature);
  }
  if (missing.empty())
    return "";
  return "needs " + missing +
         ", which this CPU lacks; compile it again with --cpu";
}

int xlart::countAvailableCPUs() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}
