//===- CPU.h - Register-tiled kernels ---------------------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_CPU_IR_CPU_H
#define XLAKIT_DIALECT_CPU_IR_CPU_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::xlakit::cpu {
LogicalResult verifyEpilogue(Operation *op);
} // namespace mlir::xlakit::cpu

#include "Dialect/CPU/IR/CPUDialect.h.inc"
#include "Dialect/CPU/IR/CPUEnums.h.inc"
#include "Dialect/CPU/IR/CPUInterfaces.h.inc"

#define GET_OP_CLASSES
#include "Dialect/CPU/IR/CPU.h.inc"

namespace mlir::xlakit::cpu {

/// Returns how many products `dot` adds to each lane.
int64_t countProducts(Dot dot);

/// How a `cpu.gemm` steps through the products of one sum. They come in runs,
/// which are contiguous in a dense input: a row of the window, or with a
/// dilation or groups one pixel. A step takes `products` of them. If that
/// doesn't divide a run, its last step overlaps the one before, with zeros for
/// the repeats.
struct DepthSteps {
  DepthSteps(ArrayRef<int64_t> window, ArrayRef<int64_t> dilations,
             int64_t channels, int64_t groups, Dot dot);

  int64_t getStepsPerRun() const { return (length + products - 1) / products; }
  /// Returns the number of weights that are stored for one output channel.
  int64_t getPackedDepth() const { return runs * getStepsPerRun() * products; }

  int64_t runs, length, products;
  bool runsAreRows;
};

/// Which rows of its input one row of a layer's output reads: `count` of them,
/// from `row * stride - padding`.
struct RowWindow {
  /// Returns how many rows of input two parts share, if they share so many of
  /// the output.
  int64_t getOverlap(int64_t rows) const {
    return rows * stride + count - stride;
  }

  int64_t count, stride, padding;
};
constexpr RowWindow kSameRow = {1, 1, 0};
/// Returns nothing unless `op` is a layer on images, which can be in a chain.
std::optional<RowWindow> getRowWindow(Operation *op);

/// Returns true if the three are the steps of Winograd's form, in order.
bool isWinograd(ArrayRef<KernelOp> steps);

} // namespace mlir::xlakit::cpu

#endif // XLAKIT_DIALECT_CPU_IR_CPU_H
