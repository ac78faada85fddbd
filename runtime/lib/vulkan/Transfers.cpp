//===- Transfers.cpp - How tensors get in and out of a part ---------------===//

#include "Transfers.h"

#include <map>

using namespace xlart;
using namespace xlart::vulkan;
using abi::vulkan::kCopy;

static bool isTouched(const ByteRange &range,
                      std::span<const Command> commands) {
  return std::ranges::any_of(commands, [&](const Command &command) {
    return std::ranges::any_of(command.ranges, [&](const ByteRange &other) {
      return range.overlaps(other);
    });
  });
}

/// Has the host write an input where the kernels read it.
static void shortenUpload(std::span<Command> commands, Transfer &input) {
  std::vector<ByteRange> &ranges = commands[input.command].ranges;
  if (isTouched(ranges[1], commands.first(input.command)))
    return;
  input.range = ranges[1];
  ranges.clear();
}

/// Has the host read an output where a kernel leaves it, or else has the kernel
/// write it where the host reads.
static void shortenDownload(std::span<Command> commands, Transfer &output,
                            const Shortcuts &shortcuts) {
  Command &copy = commands[output.command];
  ByteRange source = copy.ranges[0];
  if (shortcuts.hostReadsArena && source.pool == Pool::Arena &&
      !isTouched(source, commands.subspan(output.command + 1))) {
    output.range = source;
  } else if (copy.writer && source.bytes <= shortcuts.maxStagedWriteBytes) {
    ByteRange &binding = commands[copy.writer - 1].ranges[copy.writerBinding];
    binding = {Pool::Staging, output.range.offset, binding.bytes};
  } else {
    return;
  }
  copy.ranges.clear();
}

Part::Part(const Program &program, const abi::vulkan::Part &stored,
           const Shortcuts &shortcuts)
    : checks(program.read(stored.checks)) {
  std::map<uint64_t, size_t> copiesByOffset;
  for (const abi::vulkan::Command &command : program.read(stored.commands)) {
    commands.push_back({command, program.read(command.ranges)});
    for (const ByteRange &range : commands.back().ranges)
      if (command.kernel == kCopy && range.pool == Pool::Staging)
        copiesByOffset[range.offset] = commands.size() - 1;
  }
  auto getTransfer = [&](const ByteRange &range) {
    return Transfer{range, copiesByOffset.at(range.offset)};
  };
  for (const ByteRange &range : program.read(stored.inputs))
    inputs.push_back(getTransfer(range));
  for (const ByteRange &range : program.read(stored.outputs))
    outputs.push_back(getTransfer(range));
  if (!checks.empty())
    status =
        getTransfer({Pool::Staging, stored.statusOffset, sizeof(uint32_t)});

  // Each shortcut is judged while the copies that it would pass are still
  // there.
  for (Transfer &output : outputs)
    shortenDownload(commands, output, shortcuts);
  if (status)
    shortenDownload(commands, *status, shortcuts);
  if (shortcuts.hostWritesArena)
    for (auto input = inputs.rbegin(); input != inputs.rend(); ++input)
      shortenUpload(commands, *input);
}
