//===- HostCPU.h - What this machine can run --------------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_ABI_HOSTCPU_H
#define XLAKIT_RUNTIME_ABI_HOSTCPU_H

#include <cstdint>
#include <string>
#include <string_view>

namespace xlart {

/// Takes one of the features in ModuleABI.h. The compiler asks this too, so a
/// machine always takes its own models.
bool hasCPUFeature(std::string_view feature);

/// Returns why this CPU can't run a model with this ELF machine type, or with
/// these comma-separated features. Returns "" if it can.
std::string checkMachine(uint16_t machine);
std::string checkFeatures(std::string_view features);

/// Those that the process may run on.
int countAllowedCPUs();
/// The same, or fewer if it has a quota of CPU time.
int countAvailableCPUs();

/// Returns the tightest quota of the process's control groups and their
/// parents, in CPUs and rounded up; or INT_MAX. `root` goes before each path.
int readCPUQuota(const std::string &root);

} // namespace xlart

#endif // XLAKIT_RUNTIME_ABI_HOSTCPU_H
