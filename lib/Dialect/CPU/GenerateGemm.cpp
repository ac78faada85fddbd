//===- GenerateGemm.cpp - Convolutions and dense layers -------------------===//
//
// The tile's sums stay in registers for the whole depth. Each step loads one
// vector of weights for each column of the tile, and broadcasts one input value
// for each row. Inputs are read where they lie, with no packing or im2col.
//
//===----------------------------------------------------------------------===//

#include "Dialect/CPU/KernelBuilder.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::cpu;

namespace {

class GemmGenerator {
public:
  explicit GemmGenerator(GemmOp op);
  void generate();

private:
  /// Where a row lies in the input, and in each buffer of the epilogue.
  struct Row {
    Dim input;
    Shape outputs;
  };

  void emitTileRow(Dim tile, Dim group);
  SmallVector<Row> locateRows(Dim first, int64_t count, bool mayOverhang);
  void emitBlocks(ArrayRef<Row> rows, Dim group);
  void emitTile(ArrayRef<Row> rows, Dim block, int64_t width);
  SmallVector<Value> emitSteps(ArrayRef<Row> rows, size_t loop, Dim inputAt,
                               Dim weightsAt, ValueRange sums);

  KernelBuilder b;
  Epilogue epilogue;
  int64_t lanes, tileRows, blockWidth, blocksPerGroup, depth;
  Buffer input, weights, bias;
  /// The loops over a sum's products, with the input's strides along them.
  Shape depthSizes, depthStrides;
  Dim rowCount, tileCount;
};

} // namespace

GemmGenerator::GemmGenerator(GemmOp op)
    : b(op), epilogue(b, op), lanes(op.getLanes()), tileRows(op.getRows()),
      blockWidth(op.getVectors() * lanes), blocksPerGroup(op.getGroup()),
      depth(op.getDepth()), input(b.getBuffer(op.getInput())),
      weights(b.getBuffer(op.getWeights())), bias(b.getBuffer(op.getBias())) {
  Buffer taps;
  for (auto [i, size] : llvm::enumerate(op.getWindow())) {
    depthSizes.push_back(size);
    taps.strides.push_back(input.strides[i + 1] * op.getDilations()[i]);
    input.strides[i + 1] = input.strides[i + 1] * op.getStrides()[i];
  }
  depthSizes.push_back(op.getChannels());
  taps.strides.push_back(input.strides.pop_back_val());
  collapseLoops(depthSizes, taps, SmallVector<int64_t>(depthSizes.size()));
  depthStrides = taps.strides;

  epilogue.buffers.push_back(input);
  collapseLoops(epilogue.pixelSizes, epilogue.buffers,
                SmallVector<int64_t>(epilogue.pixelSizes.size()));
  input = epilogue.buffers.pop_back_val();
  rowCount = getProduct(epilogue.pixelSizes);
  tileCount = ceilDiv(rowCount, tileRows);
}

void GemmGenerator::generate() {
  Dim groups = ceilDiv(Dim(epilogue.channels), blockWidth * blocksPerGroup);
  auto [begin, end] = b.getShare(groups * tileCount);
  b.loop(begin, end, 1, [&](Dim task) {
    if (groups.is(1))
      return emitTileRow(task, 0);
    Dim tile = task % tileCount;
    emitTileRow(tile, task / tileCount);
  });
}

void GemmGenerator::emitTileRow(Dim tile, Dim group) {
  auto emitRows = [&](Dim first, int64_t count, bool mayOverhang = false) {
    emitBlocks(locateRows(first, count, mayOverhang), group);
  };
  if (!rowCount.getConstant()) {
    // Rows past the end repeat the last one, so a short tile is only a saving.
    Dim first = tile * tileRows;
    int64_t half = std::max<int64_t>(tileRows / 2, 1);
    return b.branch(
        lt(first + half, rowCount), [&] { emitRows(first, tileRows, true); },
        [&] { emitRows(first, half, true); });
  }
  // Tiles differ by at most one row, so that none is too short to be fast.
  int64_t shortRows = (rowCount / tileCount).toStatic();
  Dim longTiles = rowCount % tileCount;
  b.branch(
      longTiles.is(0) ? 0 : lt(tile, longTiles),
      [&] { emitRows(tile * (shortRows + 1), shortRows + 1); },
      [&] { emitRows(tile * shortRows + longTiles, shortRows); });
}

SmallVector<GemmGenerator::Row>
GemmGenerator::locateRows(Dim first, int64_t count, bool mayOverhang) {
  SmallVector<Row> rows;
  for (int64_t i = 0; i < count; ++i) {
    Dim row = mayOverhang && i > 0 ? min(first + i, rowCount - 1) : first + i;
    Shape indices = delinearize(row, epilogue.pixelSizes);
    rows.push_back({dot(indices, input.strides), epilogue.locate(indices)});
  }
  return rows;
}

void GemmGenerator::emitBlocks(ArrayRef<Row> rows, Dim group) {
  int64_t wholeBlocks = epilogue.channels / blockWidth;
  Dim begin = group * blocksPerGroup, end = begin + blocksPerGroup;
  if (wholeBlocks > 0)
    b.loop(begin, min(end, wholeBlocks), 1,
           [&](Dim block) { emitTile(rows, block, blockWidth); });
  if (int64_t rest = epilogue.channels % blockWidth)
    b.branch(lt(wholeBlocks, end), [&] { emitTile(rows, wholeBlocks, rest); });
}

void GemmGenerator::emitTile(ArrayRef<Row> rows, Dim block, int64_t width) {
  int64_t vectors = llvm::divideCeil(width, lanes);
  Dim channel = block * blockWidth;
  SmallVector<Value> sums;
  for (int64_t v = 0; v < vectors; ++v)
    sums.append(rows.size(), b.load(bias, channel + v * lanes, lanes));
  sums = emitSteps(rows, 0, 0, channel * depth, sums);
  for (auto [r, row] : llvm::enumerate(rows))
    for (int64_t v = 0; v < vectors; ++v)
      epilogue.emit(sums[v * rows.size() + r], row.outputs, channel + v * lanes,
                    std::min(lanes, width - v * lanes));
}

/// Emits the depth loops from `loop` inward.
SmallVector<Value> GemmGenerator::emitSteps(ArrayRef<Row> rows, size_t loop,
                                            Dim inputAt, Dim weightsAt,
                                            ValueRange sums) {
  int64_t vectors = sums.size() / rows.size();
  if (loop == depthSizes.size()) {
    SmallVector<Value> columns, next(sums);
    for (int64_t v = 0; v < vectors; ++v)
      columns.push_back(b.load(weights, weightsAt + v * lanes, lanes));
    for (auto [r, row] : llvm::enumerate(rows)) {
      Value x = b.widen(b.load(input, row.input + inputAt), lanes);
      for (auto [v, column] : llvm::enumerate(columns))
        next[v * rows.size() + r] =
            b.multiplyAdd(x, column, sums[v * rows.size() + r]);
    }
    return next;
  }
  int64_t size = depthSizes[loop].toStatic(), unroll = 1;
  if (loop + 1 == depthSizes.size())
    unroll = size % 2 == 0 ? 2 : size % 3 == 0 ? 3 : 1;
  Dim weightsStride =
      getProduct(ArrayRef(depthSizes).drop_front(loop + 1)) * vectors * lanes;
  return b.loop(0, size, unroll, sums, [&](Dim step, ValueRange carried) {
    Dim stepInput = inputAt + step * depthStrides[loop];
    Dim stepWeights = weightsAt + step * weightsStride;
    SmallVector<Value> next(carried);
    for (int64_t i = 0; i < unroll; ++i) {
      Dim at = stepInput + depthStrides[loop] * i;
      next =
          emitSteps(rows, loop + 1, at, stepWeights + weightsStride * i, next);
    }
    return next;
  });
}

void cpu::generateGemm(GemmOp op) { GemmGenerator(op).generate(); }
