//===- HostCPU.h - What this machine can run --------------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_HOSTCPU_H
#define XLAKIT_RUNTIME_LIB_HOSTCPU_H

#include <cstdint>
#include <string>
#include <string_view>

namespace xlart {

/// Returns why this CPU can't run a model with this ELF machine type, or with
/// these comma-separated features. Returns "" if it can.
std::string checkMachine(uint16_t machine);
std::string checkFeatures(std::string_view features);

int countAvailableCPUs();

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_HOSTCPU_H
