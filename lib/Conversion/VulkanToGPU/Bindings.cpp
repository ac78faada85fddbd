//===- Bindings.cpp - Fits buffers into few descriptors -------------------===//

#include "Conversion/VulkanToGPU/Bindings.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

namespace {
struct Binding {
  vulkan::abi::ByteRange range;
  bool isWritten;
  SmallVector<size_t> operands;
};
} // namespace

/// Merges the two bindings of a kind that have least between them. There are
/// only three kinds, so it fails only for the size of the result.
static bool mergeNearest(SmallVectorImpl<Binding> &bindings,
                         uint64_t maxBytes) {
  Binding *best = nullptr;
  int64_t least = INT64_MAX;
  for (Binding &binding : llvm::drop_end(bindings)) {
    const Binding &next = *std::next(&binding);
    uint64_t bytes = join(binding.range, next.range).bytes;
    auto gap =
        static_cast<int64_t>(bytes - binding.range.bytes - next.range.bytes);
    // No barrier ever depends on a range of weights.
    if (binding.range.pool == vulkan::abi::Pool::Weights)
      gap -= static_cast<int64_t>(maxBytes);
    if (binding.range.pool == next.range.pool &&
        binding.isWritten == next.isWritten && bytes <= maxBytes && gap < least)
      std::tie(best, least) = std::pair(&binding, gap);
  }
  if (!best)
    return false;
  best->range = join(best->range, best[1].range);
  best->operands.append(best[1].operands);
  bindings.erase(best + 1);
  return true;
}

FailureOr<SmallVector<Place>> vulkan::bindOperands(KernelOp kernel,
                                                   const Device &device) {
  SmallVector<Binding> bindings;
  for (auto [i, buffer] : llvm::enumerate(kernel->getOperands()))
    bindings.push_back({locate(buffer), i >= kernel.getInputs().size(), {i}});
  llvm::stable_sort(bindings, [](const Binding &a, const Binding &b) {
    return std::tie(a.isWritten, a.range.pool, a.range.offset) <
           std::tie(b.isWritten, b.range.pool, b.range.offset);
  });
  bool fits = llvm::all_of(bindings, [&](const Binding &binding) {
    return std::cmp_less_equal(binding.range.bytes, device.bufferBytes);
  });
  while (fits && std::ssize(bindings) > device.storageBuffers)
    fits = mergeNearest(bindings, device.bufferBytes);
  if (!fits) {
    InFlightDiagnostic error = emitError(kernel.getLoc());
    error << "its tensors don't fit " << device.storageBuffers
          << " storage buffers of " << device.bufferBytes << " bytes";
    error.attachNote() << "if the device has more, say so in its description";
    return error;
  }

  // Numbered by their first operands, so that equal kernels stay equal.
  llvm::sort(bindings, [](const Binding &a, const Binding &b) {
    return *llvm::min_element(a.operands) < *llvm::min_element(b.operands);
  });
  SmallVector<Place> places(kernel->getNumOperands());
  for (auto [number, binding] : llvm::enumerate(bindings))
    for (size_t i : binding.operands)
      places[i] = {static_cast<int64_t>(number),
                   static_cast<int64_t>(locate(kernel->getOperand(i)).offset -
                                        binding.range.offset)};
  return places;
}
