//===- ElfImage.cpp - Checks model.so without loading it ------------------===//

#include "ElfImage.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <elf.h>
#include <vector>

namespace xlart::abi {

template <typename T>
static T read(std::span<const char> bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// Detects damage, not tampering. Each step is invertible, so a change to one
/// word always shows; four lanes keep it near the speed of memory.
static uint64_t addToChecksum(uint64_t sum, std::span<const char> bytes) {
  auto mix = [](uint64_t state, uint64_t word) {
    return std::rotl((state ^ word) * 0x9e3779b97f4a7c15, 29);
  };
  uint64_t lanes[4] = {};
  size_t done = 0;
  for (; done + sizeof lanes <= bytes.size(); done += sizeof lanes)
    for (size_t i = 0; i < 4; ++i)
      lanes[i] = mix(lanes[i], read<uint64_t>(bytes, done + 8 * i));
  for (uint64_t lane : lanes)
    sum = mix(sum, lane);
  for (char byte : bytes.subspan(done))
    sum = mix(sum, static_cast<uint8_t>(byte));
  return sum;
}

std::optional<ElfImage> readElfImage(std::span<const char> file) {
  auto contains = [&](uint64_t offset, uint64_t size) {
    return offset <= file.size() && size <= file.size() - offset;
  };
  if (!contains(0, sizeof(Elf64_Ehdr)))
    return std::nullopt;
  auto header = read<Elf64_Ehdr>(file, 0);
  size_t tableBytes = header.e_phnum * sizeof(Elf64_Phdr);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64 ||
      !contains(header.e_phoff, tableBytes))
    return std::nullopt;

  std::optional<ElfImage> image;
  std::vector<Elf64_Phdr> loads;
  for (size_t at = 0; at < tableBytes; at += sizeof(Elf64_Phdr)) {
    auto segment = read<Elf64_Phdr>(file, header.e_phoff + at);
    if (!contains(segment.p_offset, segment.p_filesz))
      return std::nullopt;
    if (segment.p_type == PT_LOAD)
      loads.push_back(segment);
    if (segment.p_type == PT_NOTE && segment.p_filesz == sizeof(Note)) {
      auto note = read<Note>(file, segment.p_offset);
      if (std::ranges::equal(note.name, Note().name))
        image = {header.e_machine, note, segment.p_offset, {}};
    }
  }
  if (!image)
    return std::nullopt;

  // Only the headers precede the note, and `strip` rewrites the ELF header.
  uint64_t sum = addToChecksum(0, file.subspan(header.e_phoff, tableBytes));
  for (const Elf64_Phdr &segment : loads) {
    uint64_t end = segment.p_offset + segment.p_filesz;
    uint64_t begin = std::clamp<uint64_t>(image->noteOffset + sizeof(Note),
                                          segment.p_offset, end);
    sum = addToChecksum(sum, file.subspan(begin, end - begin));
  }
  std::memcpy(image->expectedNote.checksum, &sum, sizeof sum);
  return image;
}

} // namespace xlart::abi
