//===- Transfers.h - How tensors get in and out of a part -------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_TRANSFERS_H
#define XLAKIT_RUNTIME_LIB_VULKAN_TRANSFERS_H

#include "Program.h"

#include <optional>

namespace xlart::vulkan {

struct Command : abi::vulkan::Command {
  /// A copy that was found needless has none.
  std::vector<ByteRange> ranges;
};

/// A tensor that the host writes or reads.
struct Transfer {
  ByteRange range;
  /// The position of its copy, among the part's commands.
  size_t command;
};

/// What the host and the kernels can reach of each other's memory, and fast.
struct Shortcuts {
  bool hostWritesArena = false, hostReadsArena = false;
  /// The largest output that a kernel should write into the staging buffer.
  uint64_t maxStagedWriteBytes = 0;
};

/// An `abi::vulkan::Part`, without the copies that shortcuts make needless.
struct Part {
  Part(const Program &program, const abi::vulkan::Part &stored,
       const Shortcuts &shortcuts);

  std::vector<Command> commands;
  std::vector<Transfer> inputs, outputs;
  std::vector<abi::vulkan::Check> checks;
  /// If there are checks: the position of the first that failed.
  std::optional<Transfer> status;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_TRANSFERS_H
