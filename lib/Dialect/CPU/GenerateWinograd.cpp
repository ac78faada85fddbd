//===- GenerateWinograd.cpp - Transforms to and from Winograd's domain ----===//

#include "Dialect/CPU/KernelBuilder.h"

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

/// Calls `body` with each of this call's share of `tiles`, and each vector of
/// channels: its first one, and its width.
static void
forEachVector(KernelBuilder &b, ArrayRef<Dim> tiles, int64_t channels,
              int64_t lanes,
              function_ref<void(ArrayRef<Dim>, Dim, int64_t)> body) {
  auto [begin, end] = b.getShare(getProduct(tiles));
  b.loop(begin, end, 1, [&](Dim task) {
    Shape tile = delinearize(task, tiles);
    int64_t rest = channels % lanes, whole = channels - rest;
    b.loop(0, whole, lanes, [&](Dim channel) { body(tile, channel, lanes); });
    if (rest)
      body(tile, whole, rest);
  });
}

void cpu::generate(ToWinogradOp op) {
  KernelBuilder b(op);
  Buffer image = b.getBuffer(op.getInput());
  Epilogue epilogue(b, op);
  int64_t step = op.getTile(), n = step + 2;
  auto emit = [&](ArrayRef<Dim> tile, Dim channel, int64_t width) {
    Buffer patch = image.at({tile[0], tile[1] * step, tile[2] * step});
    patch.offset = patch.offset + channel * image.strides[3];
    Shape first = epilogue.locate({0, tile[0], tile[1], tile[2]});
    transform(
        b, op.getMatrix(), n,
        [&](int64_t y, int64_t x) {
          return b.load(patch, image.locate({0, y, x}), width,
                        image.strides[3]);
        },
        epilogue,
        [&](int64_t y, int64_t x, Value value) {
          Shape pixel = epilogue.locate({y * n + x});
          for (auto [place, start] : llvm::zip_equal(pixel, first))
            place = start + place;
          return Epilogue::Sum{value, pixel, channel, width};
        });
  };
  forEachVector(b, ArrayRef(epilogue.pixelSizes).drop_front(),
                epilogue.channels, op.getLanes(), emit);
}

void cpu::generate(FromWinogradOp op) {
  KernelBuilder b(op);
  Buffer sums = b.getBuffer(op.getInput());
  Epilogue epilogue(b, op);
  int64_t step = op.getTile(), n = step + 2;
  // A pixel past the edge lands on the last one, which is stored after it.
  auto locate = [&](ArrayRef<Dim> tile, size_t dim, int64_t offset) {
    Dim size = epilogue.pixelSizes[dim], index = tile[dim] * step + offset;
    return le(offset, (size - 1) % step).is(1) ? index : min(index, size - 1);
  };
  auto emit = [&](ArrayRef<Dim> tile, Dim channel, int64_t width) {
    Buffer patch = sums.at({0, tile[0], tile[1], tile[2], channel});
    transform(
        b, op.getMatrix(), n,
        [&](int64_t y, int64_t x) {
          return b.load(patch, sums.locate({y * n + x}), width,
                        sums.strides[4]);
        },
        epilogue,
        [&](int64_t y, int64_t x, Value value) {
          return Epilogue::Sum{value,
                               epilogue.locate({tile[0], locate(tile, 1, y),
                                                locate(tile, 2, x)}),
                               channel, width};
        });
  };
  forEachVector(b, ArrayRef(sums.sizes).slice(1, 3), epilogue.channels,
                op.getLanes(), emit);
}
