//===- ElfImage.h - Checks model.so without loading it ----------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_ABI_ELFIMAGE_H
#define XLAKIT_RUNTIME_ABI_ELFIMAGE_H

#include "ModuleABI.h"

#include <optional>
#include <span>

namespace xlart::abi {

struct ElfImage {
  uint16_t machine;
  /// The note, where it lies in the file, and the one that the content calls
  /// for.
  Note note;
  size_t noteOffset;
  Note expectedNote;
};

/// Returns nothing unless `file` is a whole 64-bit ELF file with a `Note`.
std::optional<ElfImage> readElfImage(std::span<const char> file);

} // namespace xlart::abi

#endif // XLAKIT_RUNTIME_ABI_ELFIMAGE_H
