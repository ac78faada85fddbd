//===- Program.h - Reads a model's work for the GPU -------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_PROGRAM_H
#define XLAKIT_RUNTIME_LIB_VULKAN_PROGRAM_H

#include "Growing.h"
#include "VulkanABI.h"

namespace xlart::vulkan {

using abi::vulkan::ByteRange;
using abi::vulkan::Pool;

/// Has today's layout, whichever the model's own has.
class Program : public abi::vulkan::Program {
  using Stored = abi::vulkan::Program;

public:
  explicit Program(const Stored &stored)
      : Stored(readGrowing<Stored>(&stored,
                                   stored.bytes ? stored.bytes : kFirstBytes)),
        stored(stored) {}

  template <typename T>
  std::span<const T> read(const abi::vulkan::Array<T> &array) const {
    return array.in(stored);
  }
  template <typename Row>
  std::vector<Row> read(const abi::vulkan::Table<Row> &table) const {
    return readGrowingRows<Row>(
        reinterpret_cast<const char *>(&stored) + table.offset, table.count,
        table.rowBytes ? table.rowBytes : Row::kFirstBytes);
  }

  const Stored &stored;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_PROGRAM_H
