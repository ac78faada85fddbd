//===- Matrices.cpp - Products on a GPU's matrix units --------------------===//

#include "Conversion/VulkanToGPU/Staging.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

void vulkan::reduceInMatrices(const Tile &tile, const Steps &steps,
                              Value scratch) {
  const Device &device = tile.b.device;
  KernelBuilder &b = tile.b;
  const Schedule &s = tile.s;
  MatrixShape shape = device.matrix.value();
  MatrixGrid grid = device.divideIntoMatrices(s).value();
  int64_t subgroups = s.getWorkgroupSize() / device.subgroupSize;
  Positions place = b.delinearize(
      b.declareIndex(gpu::SubgroupIdOp::create(b, nullptr), subgroups),
      {s.splits, subgroups / s.splits / grid.across, grid.across});
  const Position &split = place[0];
  auto getRow = [&](int64_t i) {
    return (place[1] * grid.height + i) * shape.rows;
  };
  auto getColumn = [&](int64_t j) {
    return (place[2] * grid.width + j) * shape.columns;
  };
  // Positions and strides count the vectors of shared memory.
  auto load = [&](const Panel &panel, const Position &row,
                  const Position &column, Type type) -> Value {
    int64_t lanes = s.getStagedLanes();
    Value at = b.materialize(b.divide(panel.locate(row, column), lanes).first);
    return gpu::SubgroupMmaLoadMatrixOp::create(
        b, type, scratch, at, b.getIndexAttr(panel.stride / lanes), nullptr);
  };
  auto [left, right] = getPanels(s);
  Type leftType =
      gpu::MMAMatrixType::get({shape.rows, shape.depth}, b.getF16Type(), "AOp");
  Type rightType = gpu::MMAMatrixType::get({shape.depth, shape.columns},
                                           b.getF16Type(), "BOp");
  Type sumType = gpu::MMAMatrixType::get({shape.rows, shape.columns},
                                         b.getF32Type(), "COp");

  Sums sums(grid.height * grid.width,
            gpu::SubgroupMmaConstantMatrixOp::create(
                b, sumType, b.number(b.getF32Type(), 0)));
  sums = stage(tile, steps, sums, scratch, [&](Sums next) {
    for (int64_t done = 0; done < s.steps; done += shape.depth) {
      Position step = split * s.steps + done;
      SmallVector<Value> columns;
      for (int64_t j = 0; j < grid.width; ++j)
        columns.push_back(load(right, step, getColumn(j), rightType));
      for (int64_t i = 0; i < grid.height; ++i) {
        Value rows = load(left, getRow(i), step, leftType);
        for (int64_t j = 0; j < grid.width; ++j) {
          Value &sum = next[i * grid.width + j];
          sum = gpu::SubgroupMmaComputeOp::create(b, sumType, rows, columns[j],
                                                  sum, nullptr, nullptr);
        }
      }
    }
    return next;
  });

  for (int64_t i = 0; i < grid.height; ++i)
    for (int64_t j = 0; j < grid.width; ++j) {
      Position at = locateMatrixSum(s, {getRow(i), getColumn(j)}, split);
      gpu::SubgroupMmaStoreMatrixOp::create(
          b, sums[i * grid.width + j], scratch,
          b.materialize(b.divide(at, kLanes).first),
          b.getIndexAttr(s.getSumStride() / kLanes), nullptr);
    }
}
