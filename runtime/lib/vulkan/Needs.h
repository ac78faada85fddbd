//===- Needs.h - Whether a GPU can run a program ----------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_NEEDS_H
#define XLAKIT_RUNTIME_LIB_VULKAN_NEEDS_H

#include "PhysicalDevice.h"
#include "Program.h"

namespace xlart::vulkan {

bool meetsNeeds(const PhysicalDevice &device, const Program &program);
/// Throws unless it does, and names one thing that `device` lacks.
void checkNeeds(const PhysicalDevice &device, const Program &program);

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_NEEDS_H
