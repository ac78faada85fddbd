//===- GenerateGemm.cpp - Convolutions and dense layers -------------------===//
//
// The tile's sums stay in registers for the whole depth. Each step loads one
// vector of weights for each column of the tile, and broadcasts one lane of
// input for each row. Inputs are read where they lie, with no packing or
// im2col.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Patches.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::cpu;

namespace {

class GemmGenerator : public LayerGenerator {
public:
  GemmGenerator(KernelBuilder &builder, GemmOp op);
  void emitShare() override;
  void emitRow(Dim image, Dim row) override;

private:
  /// Where a row lies in the input, and in each buffer of the epilogue.
  struct Row {
    Dim input;
    Shape outputs;
  };

  void selectPart(ArrayRef<Dim> indices);
  Dim countBands(Dim threads);
  void emitPatch(const Patch &patch);
  void planPrefetch(Dim distance);
  void emitTileRow(Dim tile, Dim firstBlock, Dim endBlock);
  SmallVector<Row> locateRows(Dim first, int64_t count, bool mayOverhang);
  void emitTile(ArrayRef<Row> rows, Dim block, int64_t width);
  SmallVector<Value> emitRun(ArrayRef<Row> rows, Dim block, Dim run,
                             ValueRange sums);
  SmallVector<Value> emitStep(ArrayRef<Row> rows, Dim runAt, Dim position,
                              Dim weightsAt, ValueRange sums);
  void emitPrefetch(Dim block, Dim step, int64_t unroll);
  Value loadInputs(Dim runAt, Dim position);
  Value spreadInputs(Dim runAt, int64_t position);
  int64_t getGroupWidth() const { return wholeEpilogue.channels / groups; }
  Value loadWeights(Dim at);
  Value emitDot(Value inputs, Value column, Value sum);

  GemmOp op;
  KernelBuilder &b;
  /// Those of a grouped convolution, as opposed to the groups of blocks.
  int64_t groups;
  DepthSteps steps;
  int64_t lanes, blockWidth, stepSize, blockSize;
  Buffer wholeInput, weights, bias;
  /// The input's strides through the window, and then the channels.
  Shape tapStrides;
  Epilogue wholeEpilogue;

  /// The matrix of a batch, or the row of an image, that is being emitted.
  Buffer input;
  std::optional<Epilogue> epilogue;
  Dim rowCount, tileCount;
  /// How many groups the current block spans.
  int64_t blockGroups = 1;
  /// How far past its own weights the current tile fetches, if it does.
  std::optional<Dim> prefetchDistance;
  bool prefetchesRows = false;
};

} // namespace

static int64_t countGroups(GemmOp op) {
  int64_t channels =
      cast<ShapedType>(op.getInput().getType()).getShape().back();
  return op.getWindow().empty()
             ? 1
             : channels / static_cast<int64_t>(op.getChannels());
}

GemmGenerator::GemmGenerator(KernelBuilder &builder, GemmOp op)
    : op(op), b(builder), groups(countGroups(op)),
      steps(op.getWindow(), op.getDilations(), op.getChannels(), groups,
            op.getDot()),
      lanes(op.getLanes()), blockWidth(op.getVectors() * lanes),
      stepSize(blockWidth * steps.products),
      blockSize(blockWidth * steps.getPackedDepth()),
      wholeInput(b.getBuffer(op.getInput())),
      weights(b.getBuffer(op.getWeights())), bias(b.getBuffer(op.getBias())),
      wholeEpilogue(b, op) {
  for (auto [i, dilation] : llvm::enumerate(op.getDilations()))
    tapStrides.push_back(wholeInput.strides[i + 1] * dilation);
  tapStrides.push_back(wholeInput.strides.pop_back_val());
}

/// Narrows the work to the rows at the first `indices` of the output.
void GemmGenerator::selectPart(ArrayRef<Dim> indices) {
  Shape inputIndices(indices);
  input = wholeInput;
  for (auto [i, stride] : llvm::enumerate(op.getStrides())) {
    Dim &scaled =
        i + 1 < indices.size() ? inputIndices[i + 1] : input.strides[i + 1];
    scaled = scaled * stride;
  }
  epilogue.emplace(wholeEpilogue.at(indices));
  input = input.getPart(inputIndices);
  input.sizes = epilogue->pixelSizes;
  // Rows that are evenly spaced need only one register for their addresses.
  SmallVector<int64_t> keys(input.sizes.size());
  collapseLoops(input.sizes, {&input}, keys);
  collapseLoops(epilogue->pixelSizes, getLayouts(epilogue->buffers), keys);
}

void GemmGenerator::emitShare() {
  size_t batchRank = weights.sizes.size() - 1;
  ArrayRef<Dim> sizes = wholeEpilogue.pixelSizes,
                batch = sizes.take_front(batchRank);
  rowCount = getProduct(sizes.drop_front(batchRank));
  tileCount = ceilDiv(rowCount, op.getRows());
  // A tile's results lie far apart, so the processor doesn't foresee them. If
  // they are too many for the cache, each tile asks for the next one's.
  constexpr int64_t kMaxCachedResults = 1 << 16;
  prefetchesRows =
      !lt(getProduct(sizes) * wholeEpilogue.channels, kMaxCachedResults)
           .isKnownTrue();
  Grid grid{getProduct(batch), tileCount,
            llvm::divideCeilSigned(wholeEpilogue.channels, lanes),
            static_cast<int64_t>(op.getVectors())};
  Dim bands = countBands(ceilDiv(b.getThreads(), max(grid.count, 1)));
  forEachPatch(b, grid, bands, [&](const Patch &patch) {
    Shape at = delinearize(patch.matrix, batch);
    selectPart(at);
    weights = weights.getPart(at);
    emitPatch(patch);
  });
}

/// Returns the bands of one matrix with which each of its `threads` fetches the
/// fewest bytes from beyond its own core.
Dim GemmGenerator::countBands(Dim threads) {
  constexpr int64_t kMaxBands = 16;
  // Weights count half. Any other byte that leaves its core also has to come
  // back, before it is written again.
  Dim weightBytes = weights.sizes.back() * weights.getElementBytes() / 2,
      inputBytes = rowCount * (op.getChannels() * wholeInput.getElementBytes()),
      outputBytes = rowCount * (wholeEpilogue.channels *
                                wholeEpilogue.buffers[0].getElementBytes());
  // A thread reads the inputs of its band, and the weights of its columns.
  Dim bands = 1;
  for (int64_t more = 2; more <= kMaxBands; more *= 2)
    bands = choose(
        lt(weightBytes * (more * more / 2) / max(inputBytes, 1), threads), more,
        bands);
  // Split by rows, it reads all weights. But it mostly has the inputs that it
  // wrote in the layer before, and the next layer finds its results in place.
  Dim own = (inputBytes + outputBytes) / threads,
      fetched = weightBytes * bands / threads + own * 2 + inputBytes / bands;
  // Its share comes in parts. With several bands, those too are mostly rows.
  constexpr int64_t kMinBandBytes = 128 << 10, kMaxBandsEach = 8;
  Dim each = min(own / max(weightBytes * 2, kMinBandBytes), kMaxBandsEach);
  return choose(lt(fetched, weightBytes), min(bands, threads),
                choose(lt(1, b.getThreads()), threads * max(each, 1), 1));
}

void GemmGenerator::emitPatch(const Patch &patch) {
  // Nothing hides the wait for a part's first group. With few tiles and deep
  // blocks, that is much of its time, so each block is a group.
  constexpr int64_t kFewTiles = 16, kDeepBlockBytes = 32 << 10;
  Dim group = static_cast<int64_t>(op.getGroup());
  if (blockSize * weights.getElementBytes() >= kDeepBlockBytes)
    group = choose(both(lt(1, b.getThreads()), le(patch.height, kFewTiles)), 1,
                   group);
  Dim end = patch.lastColumn + 1;
  Dim hasAll = eq((end - patch.firstColumn) * blockSize, weights.sizes.back());
  b.loop(patch.firstColumn, end, group, [&](Dim first) {
    Dim next = min(first + group, end);
    // A part that has all of a matrix will also need what lies after it.
    Dim ahead = choose(either(lt(next, end), hasAll), group * blockSize, 0),
        share = blockSize / patch.height;
    patch.forEachRow(b, first, next, [&](Dim tile, Dim from, Dim to) {
      planPrefetch(ahead + (tile - patch.top) * share);
      emitTileRow(tile, from, to);
    });
  });
}

/// Weights come from memory once, and the first tile to use them would wait for
/// all. So each tile fetches its share of the next group, at `distance`.
void GemmGenerator::planPrefetch(Dim distance) {
  // With more tiles, the first one's wait doesn't matter. A lone tile has no
  // time to spare, but can cross the end of a page early.
  constexpr int64_t kMaxTiles = 160, kLoneTileLines = 32;
  if (tileCount.isKnownEqual(1))
    prefetchDistance = kLoneTileLines * weights.getLineSize();
  else if (le(tileCount, kMaxTiles).isKnownTrue())
    prefetchDistance = distance;
}

void GemmGenerator::emitRow(Dim image, Dim row) {
  // In Winograd's form, each plane has such a row, and weights of its own.
  bool hasPlanes = weights.sizes.size() > 1;
  b.loop(0, hasPlanes ? weights.sizes[0] : 1, 1, [&](Dim plane) {
    Shape at = {image, row};
    if (hasPlanes) {
      at.insert(at.begin(), plane);
      weights = weights.getPart(plane);
    }
    selectPart(at);
    rowCount = getProduct(epilogue->pixelSizes);
    tileCount = ceilDiv(rowCount, op.getRows());
    b.loop(0, tileCount, 1, [&](Dim tile) {
      emitTileRow(tile, 0,
                  llvm::divideCeilSigned(epilogue->channels, blockWidth));
    });
  });
}

void GemmGenerator::emitTileRow(Dim tile, Dim firstBlock, Dim endBlock) {
  auto emitRows = [&](Dim first, int64_t count, bool mayOverhang = false) {
    SmallVector<Row> rows = locateRows(first, count, mayOverhang);
    forEachBlock(
        b, firstBlock, endBlock, epilogue->channels, blockWidth,
        [&](Dim block, int64_t width) { emitTile(rows, block, width); });
  };
  if (!rowCount.getConstant()) {
    // Rows past the end repeat the last one, so a short tile is only a saving.
    int64_t tileRows = op.getRows(), half = std::max<int64_t>(tileRows / 2, 1);
    Dim first = tile * tileRows;
    return b.branch(
        lt(first + half, rowCount), [&] { emitRows(first, tileRows, true); },
        [&] { emitRows(first, half, true); });
  }
  // Tiles differ by at most one row, so that none is too short to be fast.
  int64_t shortRows = (rowCount / tileCount).toStatic();
  Dim longTiles = rowCount % tileCount;
  b.branch(
      longTiles.isKnownEqual(0) ? 0 : lt(tile, longTiles),
      [&] { emitRows(tile * (shortRows + 1), shortRows + 1); },
      [&] { emitRows(tile * shortRows + longTiles, shortRows); });
}

SmallVector<GemmGenerator::Row>
GemmGenerator::locateRows(Dim first, int64_t count, bool mayOverhang) {
  SmallVector<Row> rows;
  for (int64_t i = 0; i < count; ++i) {
    Dim row = mayOverhang && i > 0 ? min(first + i, rowCount - 1) : first + i;
    // Where rows are evenly spaced, LLVM must see that.
    Dim at = input.locate(delinearize(row, input.sizes));
    rows.push_back({input.sizes.size() > 1 ? b.hide(at) : at,
                    epilogue->locate(delinearize(row, epilogue->pixelSizes))});
  }
  return rows;
}

void GemmGenerator::emitTile(ArrayRef<Row> rows, Dim block, int64_t width) {
  int64_t vectors = llvm::divideCeilSigned(width, lanes);
  Dim channel = block * blockWidth;
  blockGroups = llvm::divideCeilSigned(width, getGroupWidth());
  if (prefetchesRows)
    for (const Row &row : rows)
      epilogue->prefetch(row.outputs, channel + blockWidth, width);
  SmallVector<Value> sums;
  for (int64_t v = 0; v < vectors; ++v)
    sums.append(rows.size(), b.load(bias, channel + v * lanes, lanes));
  sums = b.loop(0, steps.runs, 1, sums, [&](Dim run, ValueRange carried) {
    return emitRun(rows, block, run, carried);
  });

  // Two vectors of sums pack into one of narrower results.
  bool packs =
      getElementTypeOrSelf(op.getOutput()).getIntOrFloatBitWidth() < 32;
  SmallVector<Epilogue::Sum> results;
  for (auto [r, row] : llvm::enumerate(rows)) {
    for (int64_t first = 0, count = 0; first < width; first += count) {
      Value sum = sums[first / lanes * rows.size() + r];
      count = std::min(lanes, width - first);
      if (packs && first + 2 * lanes <= width) {
        sum = b.concatenate(sum, sums[(first / lanes + 1) * rows.size() + r]);
        count = 2 * lanes;
      }
      results.push_back({sum, row.outputs, channel + first, count});
    }
  }
  epilogue->emit(results);
}

SmallVector<Value> GemmGenerator::emitRun(ArrayRef<Row> rows, Dim block,
                                          Dim run, ValueRange sums) {
  Shape taps(op.getWindow().drop_back(steps.runsAreRows));
  Dim runAt =
      dot(delinearize(run, taps), ArrayRef(tapStrides).take_front(taps.size()));
  if (groups > 1)
    runAt = runAt + block * blockWidth / getGroupWidth() * tapStrides.back() *
                        static_cast<int64_t>(op.getChannels());
  Dim firstStep = run * steps.getStepsPerRun();
  Dim weightsAt = block * blockSize + firstStep * stepSize;

  int64_t whole = steps.length / steps.products;
  int64_t unroll = whole % 2 == 0 ? 2 : whole % 3 == 0 ? 3 : 1;
  if (blockGroups > 1)
    unroll = whole;
  SmallVector<Value> next =
      b.loop(0, whole, unroll, sums, [&](Dim step, ValueRange carried) {
        emitPrefetch(block, firstStep + step, unroll);
        Dim position = step * steps.products, at = weightsAt + step * stepSize;
        SmallVector<Value> inner(carried);
        for (int64_t i = 0; i < unroll; ++i)
          inner = emitStep(rows, runAt, position + i * steps.products,
                           at + i * stepSize, inner);
        return inner;
      });
  if (whole == steps.getStepsPerRun())
    return next;
  return emitStep(rows, runAt, steps.length - steps.products,
                  weightsAt + whole * stepSize, next);
}

void GemmGenerator::emitPrefetch(Dim block, Dim step, int64_t unroll) {
  if (!prefetchDistance)
    return;
  int64_t lineSize = weights.getLineSize();
  // A part may have only a few of the tiles, so each trip asks for a new line.
  int64_t share =
      std::max(llvm::divideCeilSigned(stepSize, tileCount.toStatic()),
               std::min(lineSize / unroll, stepSize));
  Dim at = block * blockSize + *prefetchDistance + step * share;
  for (int64_t line = 0; line < unroll * share; line += lineSize)
    b.prefetch(weights, at + line);
}

SmallVector<Value> GemmGenerator::emitStep(ArrayRef<Row> rows, Dim runAt,
                                           Dim position, Dim weightsAt,
                                           ValueRange sums) {
  b.separateLoads();
  SmallVector<Value> columns, next(sums);
  for (size_t v = 0; v < sums.size() / rows.size(); ++v)
    columns.push_back(loadWeights(weightsAt + static_cast<int64_t>(v) * lanes *
                                                  steps.products));
  for (auto [r, row] : llvm::enumerate(rows)) {
    b.separateLoads();
    Value inputs = blockGroups > 1
                       ? spreadInputs(row.input + runAt, position.toStatic())
                       : loadInputs(row.input + runAt, position);
    for (auto [v, column] : llvm::enumerate(columns)) {
      Value &sum = next[v * rows.size() + r];
      sum = emitDot(inputs, column, sum);
    }
  }
  return next;
}

/// Returns one step's inputs, repeated in each lane.
Value GemmGenerator::loadInputs(Dim runAt, Dim position) {
  Dim stride = tapStrides.back();
  int64_t channels = op.getChannels();
  Value inputs;
  if (steps.length == channels ||
      tapStrides.end()[-2].isKnownEqual(stride * channels)) {
    inputs = b.load(input, runAt + position * stride, steps.products, stride);
  } else {
    // The input is a slice, with gaps between its pixels.
    SmallVector<Value> elements;
    for (int64_t i = 0; i < steps.products; ++i)
      elements.push_back(b.load(
          input, runAt + (position + i) / channels * tapStrides.end()[-2] +
                     (position + i) % channels * stride));
    inputs =
        elements.size() == 1
            ? elements[0]
            : vector::FromElementsOp::create(
                  b, VectorType::get(steps.products, elements[0].getType()),
                  elements);
  }
  if (steps.products == 1)
    return b.widen(inputs, lanes);
  Value lane = vector::ExtractOp::create(
      b,
      vector::BitCastOp::create(b, VectorType::get(1, b.getI32Type()), inputs),
      int64_t{0});
  return vector::BitCastOp::create(
      b, VectorType::get(lanes * steps.products, getElementTypeOrSelf(inputs)),
      b.widen(lane, lanes));
}

/// Returns one step's inputs, where each lane has those of its own group.
Value GemmGenerator::spreadInputs(Dim runAt, int64_t position) {
  int64_t channels = op.getChannels();
  Value inputs =
      b.load(input, runAt, blockGroups * channels, tapStrides.back());
  SmallVector<int64_t> places;
  for (int64_t lane = 0; lane < lanes; ++lane)
    for (int64_t i = 0; i < steps.products; ++i)
      places.push_back(lane / getGroupWidth() % blockGroups * channels +
                       position + i);
  inputs = b.widen(inputs, blockGroups * channels);
  return vector::ShuffleOp::create(b, inputs, inputs, places);
}

Value GemmGenerator::loadWeights(Dim at) {
  Value column = b.load(weights, at, lanes * steps.products);
  auto type = cast<VectorType>(column.getType())
                  .clone(getElementTypeOrSelf(input.memory));
  return type == column.getType() ? column
                                  : arith::ExtSIOp::create(b, type, column);
}

Value GemmGenerator::emitDot(Value inputs, Value column, Value sum) {
  auto call = [&](const Twine &name, ValueRange arguments) {
    return LLVM::CallIntrinsicOp::create(
               b, sum.getType(), b.getStringAttr("llvm." + name), arguments)
        .getResult(0);
  };
  switch (op.getDot()) {
  case Dot::Plain:
    return b.multiplyAdd(inputs, column, sum);
  case Dot::Pmaddwd:
    return arith::AddIOp::create(b, sum,
                                 call(lanes == 4   ? "x86.sse2.pmadd.wd"
                                      : lanes == 8 ? "x86.avx2.pmadd.wd"
                                                   : "x86.avx512.pmaddw.d.512",
                                      {inputs, column}));
  case Dot::Vpdpbusd:
    return call("x86.avx512.vpdpbusd." + Twine(32 * lanes),
                {sum, inputs, column});
  case Dot::Sdot:
    return call("aarch64.neon.sdot", {sum, column, inputs});
  }
  llvm_unreachable("unknown instruction");
}

std::unique_ptr<LayerGenerator> cpu::makeGemm(KernelBuilder &b, GemmOp op) {
  return std::make_unique<GemmGenerator>(b, op);
}
