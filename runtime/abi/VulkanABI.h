//===- VulkanABI.h - A model's work for the GPU -----------------*- C++ -*-===//
//
// A program is one block of bytes in model.so that starts with a `Program`. It
// is covered by `abi::kVersion`, and grows by the rules of ModuleABI.h: at the
// end of `Program` or of a table's row.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_RUNTIME_ABI_VULKANABI_H
#define XLAKIT_RUNTIME_ABI_VULKANABI_H

#include <cstdint>
#include <span>

namespace xlart::abi::vulkan {

/// The largest offset alignment that a device may ask of a storage buffer.
constexpr int64_t kBindingAlignment = 256;
/// What a part's status holds while no check has failed.
constexpr uint32_t kNoFailure = UINT32_MAX;
/// The kernel of a command that copies its first range to its second.
constexpr uint32_t kCopy = UINT32_MAX;

struct Program;

/// `count` numbers, at `offset` bytes from the start of the program.
template <typename T>
struct Array {
  uint64_t offset = 0, count = 0;

  std::span<const T> in(const Program &program) const {
    return {reinterpret_cast<const T *>(
                reinterpret_cast<const char *>(&program) + offset),
            static_cast<size_t>(count)};
  }
};

/// Ends with a null character.
using Text = Array<char>;

/// As `Array`, but its rows may be longer or shorter than this runtime's `Row`.
template <typename Row>
struct Table {
  uint64_t offset = 0;
  /// Before version 3, `rowBytes` is 0 and a row has `Row::kFirstBytes`.
  uint32_t count = 0, rowBytes = 0;
};

/// The buffers of an instance. The host sees only `Staging`.
enum class Pool : uint64_t { Weights, Arena, Staging };

struct ByteRange {
  static constexpr uint32_t kFirstBytes = 24;
  Pool pool;
  uint64_t offset, bytes;

  bool overlaps(const ByteRange &other) const {
    return pool == other.pool && offset < other.offset + other.bytes &&
           other.offset < offset + bytes;
  }
};

/// What a device may have beyond Vulkan 1.1, as bits. A runtime refuses a
/// program with a bit that it does not know.
enum Feature : uint32_t {
  kInt64 = 1 << 0,
  kInt16 = 1 << 1,
  kInt8 = 1 << 2,
  kFloat16 = 1 << 3,
  kStorage16 = 1 << 4,
  kStorage8 = 1 << 5,
  kIntegerDot = 1 << 6,
  kSubgroupArithmetic = 1 << 7,
  kSubgroupShuffle = 1 << 8,
  /// Subgroup operations on numbers that do not have 32 bits.
  kSubgroupTypes = 1 << 9,
  kSubgroupSizeControl = 1 << 10,
  kFullSubgroups = 1 << 11,
  kMemoryModel = 1 << 12,
  kMemoryModelDeviceScope = 1 << 13,
  kCooperativeMatrix = 1 << 14,
};

/// Has the values of `VkComponentTypeKHR`.
enum class Element : uint32_t { F16 = 0, F32 = 1, I8 = 3, I32 = 5 };

/// A subgroup's product of cooperative matrices, of m by k and k by n.
struct MatrixProduct {
  static constexpr uint32_t kFirstBytes = 20;
  uint32_t m, n, k;
  Element operands, sums;

  bool operator==(const MatrixProduct &) const = default;
};

struct Kernel {
  static constexpr uint32_t kFirstBytes = 24;
  /// A SPIR-V module, whose entry point is `main`.
  Array<uint32_t> code;
  uint64_t bindings;
  /// These are 0 before version 3, whose kernels fit any device.
  uint64_t sharedBytes;
  uint32_t workgroupSize[3];
  /// If not 0, each subgroup must be full, and have just this size.
  uint32_t subgroupSize;
};

struct Command {
  static constexpr uint32_t kFirstBytes = 80;
  /// A position in `Program::kernels`, or `kCopy`.
  uint32_t kernel;
  /// Not 0 if it must wait for the commands before it.
  uint32_t needsBarrier;
  uint32_t workgroups[2];
  /// The storage buffers of set 0.
  Table<ByteRange> ranges;
  /// For profiles.
  Text node, kind;
  int64_t flops, bytes;
  /// For a download whose source only one other command uses: 1 more than the
  /// position of that dispatch, and its binding that is just the source. So the
  /// dispatch can write the target instead. Otherwise both are 0.
  uint32_t writer, writerBinding;
};

struct Check {
  static constexpr uint32_t kFirstBytes = 32;
  Text node, message;
};

/// What one call from the host code runs.
struct Part {
  static constexpr uint32_t kFirstBytes = 72;
  Table<Command> commands;
  /// Where the call's tensors lie in the staging buffer. One command uses
  /// each, and is a copy.
  Table<ByteRange> inputs, outputs;
  Table<Check> checks;
  /// If there are checks: where in the staging buffer the commands leave the
  /// position of the first that failed, in 32 bits.
  uint64_t statusOffset;
};

struct Program {
  static constexpr uint32_t kFirstBytes = 104;
  /// The most storage buffers of a kernel, and the most bytes in one of them.
  uint64_t maxBindings, maxBindingBytes;
  /// Each `Feature` that a kernel uses.
  uint32_t features;
  /// The size that this struct has in the model, or 0 for `kFirstBytes`.
  uint32_t bytes;
  uint64_t arenaBytes, stagingBytes;
  Array<char> weights;
  Table<Kernel> kernels;
  Table<Part> parts;
  /// Says how many ops run where, and why.
  Text placement;
  Table<MatrixProduct> matrixProducts;
};

} // namespace xlart::abi::vulkan

#endif // XLAKIT_RUNTIME_ABI_VULKANABI_H
