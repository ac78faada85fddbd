//===- GenerateWinograd.cpp - Transforms to and from Winograd's domain ----===//

#include "Conversion/CPUToVector/Patches.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::cpu;

/// Returns the sum of `terms`, each times its weight.
static Value combine(KernelBuilder &b, ArrayRef<float> weights,
                     ArrayRef<Value> terms) {
  Type element = getElementTypeOrSelf(terms[0]);
  bool isFloat = isa<FloatType>(element);
  // Starting from a term of weight 1 saves a multiplication.
  size_t first = llvm::find(weights, 1) - weights.begin();
  Value sum =
      first < terms.size()
          ? terms[first]
          : arith::ConstantOp::create(b, b.getZeroAttr(terms[0].getType()));
  for (auto [i, weight, term] : llvm::enumerate(weights, terms)) {
    if (i == first || weight == 0)
      continue;
    if (isFloat && weight == 1)
      sum = arith::AddFOp::create(b, sum, term);
    else if (isFloat && weight == -1)
      sum = arith::SubFOp::create(b, sum, term);
    else
      sum = b.multiplyAdd(term, b.number(element, weight), sum);
  }
  return sum;
}

/// Gives `epilogue` each element of `matrix * X * transpose(matrix)`, last
/// first, where `load` gives those of the `n` by `n` patch `X`.
static void
transform(KernelBuilder &b, ArrayRef<float> matrix, int64_t n,
          function_ref<Value(int64_t, int64_t)> load, Epilogue &epilogue,
          function_ref<Epilogue::Sum(int64_t, int64_t, Value)> place) {
  int64_t size = std::ssize(matrix) / n;
  SmallVector<SmallVector<Value>> half(size);
  for (int64_t x = 0; x < n; ++x) {
    SmallVector<Value> column;
    for (int64_t y = 0; y < n; ++y)
      column.push_back(load(y, x));
    for (int64_t y = 0; y < size; ++y)
      half[y].push_back(combine(b, matrix.slice(y * n, n), column));
  }
  for (int64_t y = size; y-- > 0;) {
    SmallVector<Epilogue::Sum> row;
    for (int64_t x = size; x-- > 0;)
      row.push_back(place(y, x, combine(b, matrix.slice(x * n, n), half[y])));
    epilogue.emit(row);
  }
}

namespace {

/// Goes through a transform's tiles, and each vector of their channels.
class TransformGenerator : public LayerGenerator {
public:
  void emitShare() override;
  void emitRow(Dim image, Dim row) override;

protected:
  template <typename OpTy>
  TransformGenerator(KernelBuilder &builder, OpTy op)
      : b(builder), input(b.getBuffer(op.getInput())), epilogue(b, op),
        matrix(op.getMatrix()), step(op.getTile()), lanes(op.getLanes()),
        vectors(llvm::divideCeilSigned(epilogue.channels, lanes)) {}

  /// Returns the images, the rows of tiles, and the tiles in a row.
  virtual ArrayRef<Dim> getTiles() = 0;
  virtual void emitVector(ArrayRef<Dim> tile, Dim channel, int64_t width) = 0;

  KernelBuilder &b;
  Buffer input;
  Epilogue epilogue;
  ArrayRef<float> matrix;
  int64_t step, lanes, vectors;

private:
  void emitTile(ArrayRef<Dim> tile, Dim begin, Dim end);
};

class PatchReader : public TransformGenerator {
public:
  PatchReader(KernelBuilder &b, ToWinogradOp op) : TransformGenerator(b, op) {}

private:
  ArrayRef<Dim> getTiles() override {
    return ArrayRef(epilogue.pixelSizes).drop_front();
  }
  void emitVector(ArrayRef<Dim> tile, Dim channel, int64_t width) override;
};

class TileWriter : public TransformGenerator {
public:
  template <typename OpTy>
  TileWriter(KernelBuilder &b, OpTy op) : TransformGenerator(b, op) {}

protected:
  ArrayRef<Dim> getTiles() override {
    return ArrayRef(input.sizes).slice(1, 3);
  }
  void emitVector(ArrayRef<Dim> tile, Dim channel, int64_t width) override;
  Shape getPixel(ArrayRef<Dim> tile, Dim y, Dim x);
};

class GuardedTileWriter : public TileWriter {
public:
  GuardedTileWriter(KernelBuilder &b, GuardedFromWinogradOp op)
      : TileWriter(b, op), safe(b.getBuffer(op.getSafe())),
        image(b.getBuffer(op.getImage())),
        weights(b.getBuffer(op.getWeights())) {}

private:
  void emitVector(ArrayRef<Dim> tile, Dim channel, int64_t width) override {
    b.branch(
        b.toDim(b.load(safe, safe.locate(tile))),
        [&] { TileWriter::emitVector(tile, channel, width); },
        [&] { emitConvolution(tile, channel, width); });
  }
  void emitConvolution(ArrayRef<Dim> tile, Dim channel, int64_t width);

  Buffer safe, image, weights;
};

} // namespace

void TransformGenerator::emitShare() {
  forEachRowOfVectors(b, getTiles(), epilogue, lanes,
                      std::bind_front(&TransformGenerator::emitTile, this));
}

void TransformGenerator::emitRow(Dim image, Dim row) {
  b.loop(0, getTiles()[2], 1,
         [&](Dim column) { emitTile({image, row, column}, 0, vectors); });
}

void TransformGenerator::emitTile(ArrayRef<Dim> tile, Dim begin, Dim end) {
  forEachBlock(b, begin, end, epilogue.channels, lanes,
               [&](Dim vector, int64_t width) {
                 emitVector(tile, vector * lanes, width);
               });
}

void PatchReader::emitVector(ArrayRef<Dim> tile, Dim channel, int64_t width) {
  int64_t n = step + 2;
  Buffer patch = input.getPart({tile[0], tile[1] * step, tile[2] * step});
  patch.offset = patch.offset + channel * input.strides[3];
  Shape first = epilogue.locate({0, tile[0], tile[1], tile[2]});
  transform(
      b, matrix, n,
      [&](int64_t y, int64_t x) {
        return b.load(patch, input.locate({0, y, x}), width, input.strides[3]);
      },
      epilogue,
      [&](int64_t y, int64_t x, Value value) {
        Shape pixel = epilogue.locate({y * n + x});
        for (auto [place, start] : llvm::zip_equal(pixel, first))
          place = start + place;
        return Epilogue::Sum{value, pixel, channel, width};
      });
}

/// A pixel past the edge lands on the last one.
Shape TileWriter::getPixel(ArrayRef<Dim> tile, Dim y, Dim x) {
  auto locate = [&](size_t dim, Dim offset) {
    Dim size = epilogue.pixelSizes[dim], index = tile[dim] * step + offset;
    return le(offset, (size - 1) % step).isKnownTrue() ? index
                                                       : min(index, size - 1);
  };
  return {tile[0], locate(1, y), locate(2, x)};
}

/// The last pixel is stored after those that land on it.
void TileWriter::emitVector(ArrayRef<Dim> tile, Dim channel, int64_t width) {
  Buffer patch = input.getPart({0, tile[0], tile[1], tile[2], channel});
  int64_t n = step + 2;
  transform(
      b, matrix, n,
      [&](int64_t y, int64_t x) {
        return b.load(patch, input.locate({y * n + x}), width,
                      input.strides[4]);
      },
      epilogue,
      [&](int64_t y, int64_t x, Value value) {
        return Epilogue::Sum{value, epilogue.locate(getPixel(tile, y, x)),
                             channel, width};
      });
}

void GuardedTileWriter::emitConvolution(ArrayRef<Dim> tile, Dim channel,
                                        int64_t width) {
  // The sums of two rows fit the registers of any CPU.
  constexpr int64_t kRows = 2, kSide = 3, kTaps = kSide * kSide;
  Dim channels = image.sizes[3];
  b.loop(0, step, kRows, [&](Dim row) {
    SmallVector<Shape> pixels;
    for (int64_t i = 0; i < kRows * step; ++i)
      pixels.push_back(getPixel(tile, row + i / step, i % step));
    Value zero = b.number(getElementTypeOrSelf(image.memory), 0);
    SmallVector<Value> totals(pixels.size(), b.widen(zero, lanes));
    totals = b.loop(0, kTaps, 1, totals, [&](Dim tap, ValueRange outer) {
      auto starts = llvm::map_to_vector(pixels, [&](const Shape &at) {
        return image.locate({at[0], at[1] + tap / kSide, at[2] + tap % kSide});
      });
      Dim first = (channel * kTaps + tap * lanes) * channels;
      return b.loop(0, channels, 1, outer, [&](Dim c, ValueRange inner) {
        Value column = b.load(weights, first + c * lanes, lanes);
        SmallVector<Value> next;
        for (auto [start, total] : llvm::zip_equal(starts, inner))
          next.push_back(b.multiplyAdd(
              b.load(image, start + c * image.strides[3]), column, total));
        return next;
      });
    });
    SmallVector<Epilogue::Sum> results;
    for (auto [total, pixel] : llvm::zip_equal(totals, pixels))
      results.push_back({total, epilogue.locate(pixel), channel, width});
    epilogue.emit(results);
  });
}

std::unique_ptr<LayerGenerator> cpu::makeTransform(KernelBuilder &b,
                                                   KernelOp op) {
  if (auto to = dyn_cast<ToWinogradOp>(*op))
    return std::make_unique<PatchReader>(b, to);
  if (auto guarded = dyn_cast<GuardedFromWinogradOp>(*op))
    return std::make_unique<GuardedTileWriter>(b, guarded);
  return std::make_unique<TileWriter>(b, cast<FromWinogradOp>(*op));
}
