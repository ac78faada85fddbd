//===- GenerateDepthwise.cpp - Depthwise convolutions ---------------------===//
//
// A tile is a few pixels of one row by one vector of channels, and loads each
// input vector once for all the taps that use it. The image is not padded: rows
// outside it shorten a loop, and the tiles at its sides get code of their own.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Patches.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::cpu;

namespace {

class DepthwiseGenerator : public LayerGenerator {
public:
  DepthwiseGenerator(KernelBuilder &builder, DepthwiseOp op)
      : op(op), b(builder), epilogue(b, op), lanes(op.getLanes()),
        input(b.getBuffer(op.getInput())),
        weights(b.getBuffer(op.getWeights())), bias(b.getBuffer(op.getBias())),
        endVector(llvm::divideCeilSigned(epilogue.channels, lanes)) {}

  void emitShare() override;
  void emitRow(Dim image, Dim outputRow) override;

private:
  /// `count` output pixels from column `first` of the current row.
  struct Tile {
    Dim first;
    int64_t count;
  };

  /// Returns the input column that `tap` of output `column` reads.
  Dim getInputColumn(Dim column, int64_t tap) {
    return column * op.getStrides()[1] +
           (tap * op.getDilations()[1] - op.getPadding()[1]);
  }
  bool isInside(Dim column) {
    return !both(le(0, column), lt(column, input.sizes[2])).isKnownFalse();
  }

  void emitTiles();
  void emitTile(Tile tile);
  void emitVector(Tile tile, Dim channel, int64_t width);
  SmallVector<Value> emitTaps(Tile tile, Dim inputAt, Dim weightsAt,
                              int64_t width, ValueRange sums);

  DepthwiseOp op;
  KernelBuilder &b;
  Epilogue epilogue;
  int64_t lanes;
  Buffer input, weights, bias;
  /// The current output row, the input row of its first taps, and which rows of
  /// taps are inside the image.
  Dim batch, row, top, firstTapRow, endTapRow;
  /// The vectors of channels that are emitted.
  Dim firstVector = 0, endVector;
};

} // namespace

void DepthwiseGenerator::emitShare() {
  ArrayRef<Dim> rows = ArrayRef(epilogue.pixelSizes).take_front(2);
  forEachRowOfVectors(b, rows, epilogue, lanes,
                      [&](ArrayRef<Dim> at, Dim begin, Dim end) {
                        firstVector = begin;
                        endVector = end;
                        emitRow(at[0], at[1]);
                      });
}

void DepthwiseGenerator::emitRow(Dim image, Dim outputRow) {
  batch = image;
  row = outputRow;
  int64_t dilation = op.getDilations()[0];
  top = row * op.getStrides()[0] - op.getPadding()[0];
  firstTapRow = ceilDiv(max(0 - top, 0), dilation);
  endTapRow =
      min(ceilDiv(max(input.sizes[1] - top, 0), dilation), op.getWindow()[0]);
  // A short loop costs much of its time, so a whole window is unrolled.
  constexpr int64_t kMaxUnrolledTaps = 9;
  Dim isWhole = eq(endTapRow - firstTapRow, op.getWindow()[0]);
  b.branch(
      op.getDepth() <= kMaxUnrolledTaps ? isWhole : 0,
      [&] {
        llvm::SaveAndRestore first(firstTapRow, Dim(0)),
            end(endTapRow, Dim(op.getWindow()[0]));
        emitTiles();
      },
      [&] { emitTiles(); });
}

void DepthwiseGenerator::emitTiles() {
  int64_t width = epilogue.pixelSizes[2].toStatic(), columns = op.getColumns();
  auto isInterior = [&](int64_t first) {
    return first + columns <= width && isInside(getInputColumn(first, 0)) &&
           isInside(getInputColumn(first + columns - 1, op.getWindow()[1] - 1));
  };
  for (int64_t first = 0, end = 0; first < width; first = end) {
    while (isInterior(end))
      end += columns;
    if (end == first)
      end = std::min(first + columns, width);
    b.loop(first, end, columns,
           [&](Dim at) { emitTile({at, std::min(columns, end - first)}); });
  }
}

void DepthwiseGenerator::emitTile(Tile tile) {
  forEachBlock(b, firstVector, endVector, epilogue.channels, lanes,
               [&](Dim vector, int64_t width) {
                 emitVector(tile, vector * lanes, width);
               });
}

void DepthwiseGenerator::emitVector(Tile tile, Dim channel, int64_t width) {
  SmallVector<Value> sums(tile.count, b.load(bias, channel, width));
  auto addRow = [&](Dim tapRow, ValueRange carried) {
    // With the padding hidden, no load has a negative offset, which Arm lacks.
    Dim inputAt =
        b.hide(input.locate({batch, top + tapRow * op.getDilations()[0],
                             getInputColumn(tile.first, 0)})) +
        channel * input.strides[3];
    Dim weightsAt =
        channel * op.getDepth() + tapRow * (op.getWindow()[1] * lanes);
    return emitTaps(tile, inputAt, weightsAt, width, carried);
  };
  if (firstTapRow.isKnownEqual(0) && endTapRow.isKnownEqual(op.getWindow()[0]))
    for (int64_t tapRow = 0; tapRow < op.getWindow()[0]; ++tapRow)
      sums = addRow(tapRow, sums);
  else
    sums = b.loop(firstTapRow, endTapRow, 1, sums, addRow);
  SmallVector<Epilogue::Sum> results;
  for (auto [i, sum] : llvm::enumerate(sums))
    results.push_back(
        {sum, epilogue.locate({batch, row, tile.first + i}), channel, width});
  epilogue.emit(results);
}

/// Adds one row of taps to the sums, in the order of the input's columns.
SmallVector<Value> DepthwiseGenerator::emitTaps(Tile tile, Dim inputAt,
                                                Dim weightsAt, int64_t width,
                                                ValueRange sums) {
  struct Product {
    int64_t column, pixel, tap;
  };
  SmallVector<Product> products;
  for (int64_t pixel = 0; pixel < tile.count; ++pixel)
    for (int64_t tap = 0; tap < op.getWindow()[1]; ++tap)
      // A tile in a loop is interior.
      if (!tile.first.getConstant() ||
          isInside(getInputColumn(tile.first + pixel, tap)))
        products.push_back(
            {pixel * op.getStrides()[1] + tap * op.getDilations()[1], pixel,
             tap});
  llvm::stable_sort(products,
                    [](auto &x, auto &y) { return x.column < y.column; });

  SmallVector<Value> next(sums), taps(op.getWindow()[1]);
  DenseMap<int64_t, Value> columns;
  for (auto [column, pixel, tap] : products) {
    Value &x = columns[column];
    if (!x) {
      b.separateLoads();
      x = b.load(input, inputAt + input.strides[2] * column, width,
                 input.strides[3]);
    }
    if (!taps[tap])
      taps[tap] = b.load(weights, weightsAt + tap * lanes, width);
    next[pixel] = b.multiplyAdd(x, taps[tap], next[pixel]);
  }
  return next;
}

std::unique_ptr<LayerGenerator> cpu::makeDepthwise(KernelBuilder &b,
                                                   DepthwiseOp op) {
  return std::make_unique<DepthwiseGenerator>(b, op);
}
