//===- Tile.cpp - What one thread works on --------------------------------===//

#include "Conversion/VulkanToGPU/Tile.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

Tile::Tile(KernelBuilder &builder, const Schedule &schedule, BlockOrigin origin)
    : b(builder), s(schedule), origin(std::move(origin)) {
  auto [slow, fast] = b.divide(
      b.thread, s.splitsAreNeighbors ? s.splits : s.blockHeight * s.blockWidth);
  split = s.splitsAreNeighbors ? fast : slow;
  std::tie(down, across) =
      b.divide(s.splitsAreNeighbors ? slow : fast, s.blockWidth);
}

Run Tile::getRun(const Position &number) const {
  int64_t length = s.getRunLength();
  auto [row, run] = b.divide(number, s.width / length);
  return {s.isStaged ? row * s.blockHeight + down : down * s.height + row,
          (run * s.blockWidth + across) * length};
}

Position Tile::locate(const Position &row, const Position &column) const {
  return (origin.batch * s.rows + b.keepWithin(origin.row + row, s.rows)) *
             s.columns +
         b.keepWithin(origin.column + column, s.columns);
}

Positions Tile::locate(const Run &run) const {
  Positions elements;
  for (int64_t lane = 0; lane < s.getRunLength(); ++lane)
    elements.push_back(locate(run.row, run.column + lane));
  return elements;
}
