//===- Device.h - What kernels may assume of a GPU --------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_IR_DEVICE_H
#define XLAKIT_DIALECT_VULKAN_IR_DEVICE_H

#include "Dialect/Vulkan/IR/Schedule.h"

#include "mlir/IR/MLIRContext.h"

#include <optional>

namespace mlir {
class Operation;
namespace spirv {
class TargetEnvAttr;
} // namespace spirv
} // namespace mlir

namespace mlir::xlakit::vulkan {

/// The sizes of a cooperative matrix product, of float16 with float32 sums.
struct MatrixShape {
  int64_t rows, columns, depth;

  /// Each side must be whole vectors of halves.
  bool isUsable() const {
    auto fits = [](int64_t side) {
      return side > 0 && side <= 64 && side % 8 == 0;
    };
    return fits(rows) && fits(columns) && fits(depth);
  }
};

/// How subgroups divide a block, in cooperative matrices.
struct MatrixGrid {
  /// The subgroups across the block, and the matrices that each has.
  int64_t across, height, width;
};

/// By default, what Vulkan 1.1 guarantees.
struct Device {
  /// For one kernel.
  int64_t storageBuffers = 4;
  /// In one storage buffer.
  int64_t bufferBytes = 128 << 20;
  /// For one workgroup.
  int64_t sharedBytes = 16 << 10, workgroupSize = 128;

  /// These only guide the choice of schedules, so kernels are right whatever
  /// they really are. Only cooperative matrices demand the subgroup's size.
  int64_t computeUnits = 32, subgroupSize = 32;
  /// It has many registers, and shared memory that is faster than its caches.
  bool isDiscrete = false;

  bool hasInt64 = false, hasFloat16 = false, hasIntegerDot = false;
  bool hasSubgroupArithmetic = false;
  std::optional<MatrixShape> matrix;

  /// Returns the squarest way to cut a block of `s` into matrices, if any does.
  std::optional<MatrixGrid> divideIntoMatrices(const Schedule &s) const;

  /// Reads, for example, "mali,compute-units=10". Reports what is wrong.
  static std::optional<Device> parse(StringRef description,
                                     MLIRContext *context);

  /// Returns what the nearest attributes around `op` describe.
  static Device lookUp(Operation *op);
  void attachTo(Operation *op) const;
  static void detachFrom(Operation *op);
  /// Returns the most that a shader may use.
  spirv::TargetEnvAttr getTargetEnv(MLIRContext *context) const;

private:
  /// Brings each number into the range that kernels have a use for.
  void clamp();
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_IR_DEVICE_H
