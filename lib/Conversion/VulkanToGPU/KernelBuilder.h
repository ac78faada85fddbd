//===- KernelBuilder.h - A kernel's threads and memory ----------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_VULKANTOGPU_KERNELBUILDER_H
#define XLAKIT_CONVERSION_VULKANTOGPU_KERNELBUILDER_H

#include "Dialect/Exec/Utils/PositionBuilder.h"
#include "Dialect/Vulkan/IR/Device.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::xlakit::vulkan {

/// Where a tensor starts in the kernel's storage buffers.
struct Place {
  int64_t binding, offset;
  bool operator==(const Place &) const = default;
};

/// Builds one `gpu.func`. All memory is 32-bit words, since that is all that
/// Vulkan 1.1 guarantees: a narrower element is a part of one.
class KernelBuilder : public PositionBuilder {
public:
  /// Adds the function to the empty `module`.
  KernelBuilder(ModuleOp module, const Device &device, int64_t workgroupSize,
                int64_t workgroups);

  const Device &device;
  /// The workgroups along both axes. There may be more than were asked for.
  std::array<int64_t, 2> grid;
  /// This thread's workgroup, and its position in it.
  Position workgroup, thread;

  /// As `confine`, but leaves alone what is known to be in range.
  Position keepWithin(const Position &position, int64_t size) {
    return isAlwaysWithin(position, size) ? position : confine(position, size);
  }

  /// Loads a whole vector if it is known where in one the element lies, so that
  /// its neighbors come for free.
  Value load(Place place, Type type, const Position &at);
  /// Stores neighbors. Unless they are `kLanes` aligned ones, each must fill
  /// whole words.
  void store(Place place, const Position &at, ArrayRef<Value> elements);
  /// Returns neighbors as the words that they take in a buffer.
  SmallVector<Value> pack(ArrayRef<Value> elements);
  /// Lowers the word at `place` to `word`, atomically.
  void storeMin(Place place, Value word);

  /// Returns shared memory for `count` elements, each in words of its own.
  Value allocateShared(Type type, int64_t count, bool inVectors);
  /// The same, but each call gives the same memory, made large enough.
  Value getScratch(Type type, int64_t count, bool inVectors);
  Value loadShared(Value memory, Type type, const Position &at);
  void storeShared(Value memory, const Position &at, ArrayRef<Value> elements);
  /// Waits for the workgroup. What was loaded before is loaded anew.
  void barrier();

private:
  Value getBuffer(int64_t binding, int64_t lanes);
  Value loadWord(Value memory, const Position &at);
  void storeWords(Value memory, const Position &at, ArrayRef<Value> words);
  SmallVector<Value> toWords(Value element);
  Value fromWords(Type type, function_ref<Value(int64_t)> getWord);

  FunctionOpInterface function;
  DenseMap<std::pair<int64_t, int64_t>, Value> buffers;
  std::array<Value, 2> scratch;
  int64_t barriers = 0;
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_VULKANTOGPU_KERNELBUILDER_H
