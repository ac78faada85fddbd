//===- Kernels.cpp - Makes ops of the cpu dialect -------------------------===//

#include "Conversion/GraphToCPU/Kernels.h"

#include "Conversion/GraphToCPU/Winograd.h"
#include "Conversion/GraphToLinalg/Arithmetic.h"

#include <numeric>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using cpu::Dot;

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

Value xlakit::makeConstantVector(Lowering &l, Type element,
                                 ArrayRef<double> values, int64_t size) {
  HostTensorBuilder data(RankedTensorType::get(size, element));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (element.isF32())
      data.setFloat(i, values[i]);
    else
      data.setInt(i, static_cast<int64_t>(values[i]));
  }
  return arith::ConstantOp::create(l, cast<TypedAttr>(data.finish()));
}

/// Writes one column, from its place in the block's first step.
template <typename T>
static void packColumn(ArrayRef<float> column, const cpu::DepthSteps &steps,
                       int64_t blockWidth, char *place) {
  for (int64_t run = 0; run < steps.runs; ++run) {
    for (int64_t first = 0; first < steps.length; first += steps.products) {
      int64_t start = std::min(first, steps.length - steps.products);
      for (int64_t k = first; k < start + steps.products; ++k) {
        auto value = static_cast<T>(column[run * steps.length + k]);
        std::memcpy(place + (k - start) * sizeof(T), &value, sizeof(T));
      }
      place += blockWidth * steps.products * sizeof(T);
    }
  }
}

Value KernelFactory::pack(Lowering &l, const Filter &filter,
                          const Packing &packing) {
  const Winograd *winograd = packing.winograd;
  cpu::DepthSteps steps(winograd ? ArrayRef<int64_t>() : filter.window,
                        filter.dilations, filter.channels, filter.groups,
                        packing.dot);
  ConstantOp constant = filter.constant;
  int64_t width = packing.blockWidth;
  SmallVector<int64_t> key = {filter.depthStride, width, steps.length,
                              steps.products, winograd ? winograd->tile : 0};
  llvm::append_range(key, filter.taps);
  ElementsAttr &result = packed[{constant.getValue(), constant.getType(),
                                 packing.element, l.getDenseI64ArrayAttr(key)}];
  if (result)
    return lowerConstant(l, result);

  int64_t blockSize = width * steps.getPackedDepth(),
          size = llvm::divideCeilSigned(filter.columns, width) * blockSize,
          planes = winograd ? winograd->getPlanes() : 1;
  HostTensorBuilder data(
      winograd ? RankedTensorType::get({planes, size}, packing.element)
               : RankedTensorType::get(size, packing.element));
  int64_t bytes = getElementBytes(packing.element),
          depth = steps.runs * steps.length;
  auto *write = bytes == 4   ? packColumn<float>
                : bytes == 2 ? packColumn<int16_t>
                             : packColumn<int8_t>;
  std::vector<float> column(filter.depth), transformed(planes * depth);
  for (int64_t j = 0; j < filter.columns; ++j) {
    filter.readColumn(j, column);
    if (winograd)
      winograd->transformFilter(column, transformed);
    ArrayRef<float> values = winograd ? transformed : column;
    int64_t first = j / width * blockSize + j % width * steps.products;
    for (int64_t plane = 0; plane < planes; ++plane)
      write(values.slice(plane * depth, depth), steps, width,
            &data.getBytes()[(plane * size + first) * bytes]);
  }
  result = data.finish();
  return lowerConstant(l, result);
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

static Type getSumElement(Value input) {
  Type element = getElementTypeOrSelf(input);
  return element.isF32() ? element : IntegerType::get(input.getContext(), 32);
}

/// Makes a kernel that stores its sums as they are, in a new tensor.
template <typename OpTy, typename... Attributes>
static Value makeKernel(Lowering &l, ArrayRef<Dim> shape, Type element,
                        ValueRange operands, Attributes... attributes) {
  Value output = l.empty(shape, element);
  OpTy kernel;
  if constexpr (llvm::is_one_of<OpTy, cpu::GemmOp, cpu::DepthwiseOp>::value)
    kernel =
        OpTy::create(l, output.getType(), operands[0], operands[1], operands[2],
                     ValueRange(), output, l.getArrayAttr({}), attributes...);
  else if constexpr (std::is_same_v<OpTy, cpu::GuardedFromWinogradOp>)
    kernel = OpTy::create(l, output.getType(), operands[0], operands[1],
                          operands[2], operands[3], ValueRange(), output,
                          l.getArrayAttr({}), attributes...);
  else
    kernel = OpTy::create(l, output.getType(), operands[0], ValueRange(),
                          output, l.getArrayAttr({}), attributes...);
  OpBuilder::InsertionGuard guard(l);
  Block *body = l.createBlock(&kernel.getEpilogue(), {}, element, l.getLoc());
  cpu::YieldOp::create(l, body->getArgument(0));
  return kernel.getResult();
}

/// Makes a `cpu.gemm` with no window and no bias.
static Value makeBatchedGemm(Lowering &l, ArrayRef<Dim> shape, Value input,
                             Value weights, int64_t lanes, GemmTile tile,
                             Dot dot) {
  Type sum = getSumElement(input);
  Value zeros = makeConstantVector(
      l, sum, {}, llvm::alignTo(shape.back().toStatic(), lanes));
  ArrayRef<int64_t> none;
  return makeKernel<cpu::GemmOp>(l, shape, sum, {input, weights, zeros}, lanes,
                                 none, none, none,
                                 l.shapeOf(input).back().toStatic(), tile.rows,
                                 tile.vectors, tile.group, dot);
}

/// Returns the product of all sizes but the last, if they are static.
static std::optional<int64_t> countRows(ArrayRef<Dim> shape) {
  Dim rows = 1;
  for (Dim size : shape.drop_back())
    rows = rows * Dim::fromStatic(size.toStatic());
  return rows.getConstant();
}

/// Each signature may have its own copy of a filter. To take two for the same
/// by mistake would only cost a little speed.
static std::pair<Type, StringRef> identify(const Filter &filter) {
  constexpr size_t kBytesCompared = 1024;
  ConstantOp constant = filter.constant;
  ArrayRef<char> bytes =
      HostTensor::match(constant)->getBytes().take_front(kBytesCompared);
  return {constant.getType(), {bytes.data(), bytes.size()}};
}

KernelFactory::KernelFactory(Machine machine, ModuleOp module)
    : machine(machine) {
  module.walk([&](Operation *op) {
    std::optional<Filter> filter = Filter::match(op);
    if (!filter)
      return;
    std::optional<int64_t> rows = countRows(llvm::map_to_vector(
        getTensorType(op->getResult(0)).getShape(), Dim::fromStatic));
    Uses &all =
        uses.try_emplace(identify(*filter), Uses{INT64_MAX, 0}).first->second;
    all.leastRows = std::min(all.leastRows, rows.value_or(0));
    all.mostRows =
        rows && all.mostRows ? std::max(rows, all.mostRows) : std::nullopt;
  });
}

Value KernelFactory::makeGemm(Lowering &l, ArrayRef<Dim> shape, Value input,
                              const Filter &filter, Dot dot,
                              ArrayRef<double> bias) {
  std::optional<int64_t> rows = countRows(shape);
  Uses all = uses.lookup_or(identify(filter), Uses{rows.value_or(0), rows});
  // Widening weights as they are loaded halves their size, but costs each row a
  // little.
  constexpr int64_t kMinRowsForWideWeights = 100;
  Type element = getElementTypeOrSelf(input), sum = getSumElement(input);
  if (element.isInteger(16) && filter.fitsBytes() &&
      all.leastRows < kMinRowsForWideWeights)
    element = l.getI8Type();
  // With few rows, the weights' size sets the speed, and hardly their layout.
  int64_t columnBytes = filter.depth * getElementBytes(element);
  Machine target = machine;
  int64_t groupVectors = 0;
  if (filter.groups > 1) {
    // A block lies within one group, or is one vector of whole groups.
    int64_t width = filter.columns / filter.groups;
    if (machine.lanes % width != 0 || filter.channels > kMaxSharingChannels)
      target.lanes = std::gcd(width, machine.lanes);
    groupVectors = llvm::divideCeilSigned(width, target.lanes);
  }
  // A lone row waits for its weights whatever its tile. Narrow blocks are more,
  // and are all that threads can share.
  constexpr int64_t kNarrow = 4, kEnoughBlocks = 32, kManyBytes = 256 << 10;
  int64_t widest = INT64_MAX;
  if (all.mostRows == 1 && filter.columns * columnBytes >= kManyBytes)
    widest = std::max(kNarrow, filter.columns / target.lanes / kEnoughBlocks);
  GemmTile busiest =
      chooseGemmTile(target, dot, all.mostRows, filter.columns, columnBytes,
                     [&](int64_t vectors) {
                       return vectors <= widest && groupVectors % vectors == 0;
                     });
  GemmTile tile = chooseGemmTile(
      target, dot, rows, filter.columns, columnBytes,
      [&](int64_t vectors) { return vectors == busiest.vectors; });
  Value weights = pack(l, filter, {element, tile.vectors * target.lanes, dot});
  Value initial = makeConstantVector(
      l, sum, bias, llvm::alignTo(filter.columns, target.lanes));
  return makeKernel<cpu::GemmOp>(l, shape, sum, {input, weights, initial},
                                 target.lanes, filter.window, filter.strides,
                                 filter.dilations, filter.channels, tile.rows,
                                 tile.vectors, tile.group, dot);
}

Value KernelFactory::makeWinograd(Lowering &l, Value input,
                                  const Filter &filter, Dot dot,
                                  const Winograd &winograd) {
  Type element = getElementTypeOrSelf(input), sum = getSumElement(input);
  Shape shape = {winograd.getPlanes(), l.shape[0],
                 ceilDiv(l.shape[1], winograd.tile),
                 ceilDiv(l.shape[2], winograd.tile), filter.channels};
  int64_t lanes = machine.lanes;
  Value patches = makeKernel<cpu::ToWinogradOp>(
      l, shape, element, input, lanes * 4 / getElementBytes(element),
      winograd.tile, ArrayRef(winograd.inputMatrix));
  shape.back() = filter.columns;
  GemmTile tile = chooseGemmTile(
      machine, dot, countRows(ArrayRef(shape).drop_front()), filter.columns,
      filter.channels * getElementBytes(element));
  Value weights =
      pack(l, filter, {element, tile.vectors * lanes, dot, &winograd});
  Value sums = makeBatchedGemm(l, shape, patches, weights, lanes, tile, dot);
  if (winograd.guard) {
    Value safe = winograd.guard->findSafeTiles(l, input, winograd.tile);
    return makeKernel<cpu::GuardedFromWinogradOp>(
        l, l.shape, sum, {sums, safe, input, pack(l, filter, {element, lanes})},
        lanes, winograd.tile, ArrayRef(winograd.outputMatrix));
  }
  sums = makeKernel<cpu::FromWinogradOp>(l, l.shape, sum, sums, lanes,
                                         winograd.tile,
                                         ArrayRef(winograd.outputMatrix));
  // The gain's odd factor has an inverse, even where the sum has wrapped.
  int shift = llvm::countr_zero(winograd.gain);
  APInt inverse = APInt(32, winograd.gain >> shift).multiplicativeInverse();
  return l.map(l.shape, sum, l.identity(sums), [&](ValueRange in) -> Value {
    Value factor = arith::ConstantOp::create(l, l.getIntegerAttr(sum, inverse));
    Value shifted = arith::MulIOp::create(l, in[0], factor);
    return arith::ShRSIOp::create(l, shifted, l.number(sum, shift));
  });
}

Value KernelFactory::makeDepthwise(Lowering &l, Value input,
                                   const Filter &filter, const Window &window,
                                   ArrayRef<double> bias) {
  Type element = l.getF32Type();
  DepthwiseTile tile =
      chooseDepthwiseTile(machine, l.shape[2].toStatic(), filter.columns);
  Value weights = pack(l, filter, {element, tile.lanes});
  Value initial = makeConstantVector(
      l, element, bias, llvm::alignTo(filter.columns, machine.lanes));
  SmallVector<int64_t> padding =
      toStatic({window[0].padBefore, window[1].padBefore});
  return makeKernel<cpu::DepthwiseOp>(
      l, l.shape, element, {input, weights, initial}, tile.lanes, filter.window,
      filter.strides, filter.dilations, ArrayRef(padding), tile.columns);
}

/// Takes out of `bias` what an input's offset, `zero`, adds to each sum.
static SmallVector<double> cancelOffset(const Filter &filter, int64_t zero,
                                        ArrayRef<double> bias) {
  SmallVector<double> result(bias);
  if (zero == 0)
    return result;
  result.resize(filter.columns);
  std::vector<float> column(filter.depth);
  for (int64_t j = 0; j < filter.columns; ++j) {
    filter.readColumn(j, column);
    result[j] -= static_cast<double>(zero) * llvm::sum_of(column, 0.0);
  }
  return result;
}

/// A phase is the output pixels that are whole strides apart. It meets only
/// some of the taps, so it is a plain convolution with those, in reverse.
Value KernelFactory::makeTransposed(Lowering &l, Value input,
                                    const Filter &filter, const Window &window,
                                    int64_t zero, Dot dot,
                                    ArrayRef<double> bias) {
  // The window is that of a convolution from the output to the input.
  Window padding = window;
  for (WindowAxis &axis : padding) {
    Dim last = (axis.input - 1 + axis.padBefore) / axis.stride;
    axis.padAfter = max(last + 1 - axis.output, 0);
    axis.padBefore = ceilDiv(axis.size, axis.stride) - 1;
  }
  input = l.padImage(
      input, padding,
      l.number(getElementTypeOrSelf(input), static_cast<double>(zero)));
  Value sums = l.empty(l.shape, getSumElement(input));
  Shape phases = {min(window[0].stride, l.shape[1]),
                  min(window[1].stride, l.shape[2])};
  for (int64_t number : llvm::seq(getProduct(phases).toStatic())) {
    Shape phase = delinearize(number, phases), shape = l.shape;
    SmallVector<Span> read = {{0, shape[0]}}, written = read;
    SmallVector<int64_t> sizes, taps = {0}, ones = {1, 1};
    for (auto [i, axis] : llvm::enumerate(window)) {
      Dim at = phase[i] + axis.padBefore, firstTap = at % axis.stride;
      int64_t size = ceilDiv(axis.size - firstTap, axis.stride).toStatic();
      shape[i + 1] = ceilDiv(shape[i + 1] - phase[i], axis.stride);
      read.push_back({padding[i].padBefore + at / axis.stride - (size - 1),
                      shape[i + 1] + (size - 1)});
      written.push_back({phase[i], shape[i + 1], axis.stride});
      sizes.push_back(size);
      for (int64_t outer : std::exchange(taps, {}))
        for (int64_t tap = size; tap-- > 0;)
          taps.push_back(
              (axis.size * outer + firstTap + tap * axis.stride).toStatic());
    }
    read.push_back({0, filter.channels});
    written.push_back({0, filter.columns});
    Filter part = filter;
    part.window = sizes;
    part.strides = ones;
    part.taps = taps;
    part.depth = std::ssize(taps) * filter.channels;
    sums = l.insert(makeGemm(l, shape, l.slice(input, read), part, dot,
                             cancelOffset(part, zero, bias)),
                    sums, written);
  }
  return sums;
}

Value KernelFactory::makeLayer(Lowering &l, Operation *op, Value input,
                               int64_t zero, Dot dot, ArrayRef<double> bias) {
  Filter filter = Filter::match(op).value();
  if (filter.window.empty())
    return makeGemm(l, l.shape, input, filter, dot,
                    cancelOffset(filter, zero, bias));
  Window window = getUnpaddedWindow(op, l);
  if (isa<DepthwiseConv2DOp>(op))
    return makeDepthwise(l, input, filter, window, bias);
  if (isa<TransposeConv2DOp>(op))
    return makeTransposed(l, input, filter, window, zero, dot, bias);

  std::optional<Winograd> winograd =
      Winograd::choose(machine, dot, filter, toStatic(l.shape));
  if (winograd)
    for (WindowAxis &axis : window)
      axis.padAfter = ceilDiv(axis.output, winograd->tile) * winograd->tile +
                      2 - axis.padBefore - axis.input;
  // The copy costs little beside the many products that each element is in.
  input = l.padImage(
      input, window,
      l.number(getElementTypeOrSelf(input), static_cast<double>(zero)));
  if (!winograd)
    return makeGemm(l, l.shape, input, filter, dot,
                    cancelOffset(filter, zero, bias));

  Value sums = makeWinograd(l, input, filter, dot, *winograd);
  if (bias.empty())
    return sums;
  Arithmetic a(l, sums);
  return l.map(
      l.shape, a.type,
      {l.identity(sums),
       {makeConstantVector(l, a.type, bias, filter.columns), {l.loopIndex(3)}}},
      [&](ValueRange in) { return a.add(in[0], in[1]); });
}

Value KernelFactory::makeGatedLayer(Lowering &l, Operation *op, Value input,
                                    Value gate, ArrayRef<double> bias) {
  Filter filter = Filter::match(op).value();
  auto gemm = makeGemm(l, l.shape, input, filter, Dot::Plain, bias)
                  .getDefiningOp<cpu::GemmOp>();
  OpBuilder::InsertionGuard guard(l);
  l.setInsertionPoint(gemm);
  Dim size = l.shapeOf(gemm.getWeights())[0];
  Dim width = static_cast<int64_t>(gemm.getVectors()) * machine.lanes;
  Shape blocks = {size / width / filter.depth, filter.depth, width};
  Value gated = l.map(blocks, l.element,
                      {l.identity(l.reshape(gemm.getWeights(), blocks)),
                       {l.reshape(gate, {filter.depth}), {l.loopIndex(1)}}},
                      [&](ValueRange in) -> Value {
                        return arith::MulFOp::create(l, in[0], in[1]);
                      });
  gemm.getWeightsMutable().assign(l.reshape(gated, size));
  return gemm.getResult();
}

Value KernelFactory::makeMatMul(Lowering &l, Value lhs, Value rhs,
                                ArrayRef<int64_t> order) {
  size_t batchRank = l.shape.size() - 2;
  int64_t depth = l.shapeOf(lhs).back().toStatic(),
          columns = l.shape.back().toStatic(),
          vectorCount = llvm::divideCeilSigned(columns, machine.lanes);
  // Blocks that divide the columns save a padded copy.
  constexpr int64_t kWide = 4;
  GemmTile tile = chooseGemmTile(
      machine, Dot::Plain, countRows(ArrayRef(l.shape).take_back(2)), columns,
      depth * getElementBytes(l.element), [&](int64_t vectors) {
        return vectorCount % kWide != 0 || vectorCount % vectors == 0;
      });
  int64_t width = tile.vectors * machine.lanes,
          blocks = llvm::divideCeilSigned(columns, width);

  // The same layout as `pack` gives, made at run time.
  Shape amounts(2 * l.shape.size(), 0);
  amounts[2 * order.back() + 1] = blocks * width - columns;
  rhs = l.pad(rhs, amounts, l.number(l.element, 0));
  Shape shape(ArrayRef(l.shape).take_front(batchRank));
  Lowering::Access source = l.identity(rhs);
  for (size_t loop = 0; loop < batchRank; ++loop)
    source.indices[order[loop]] = l.loopIndex(loop);
  source.indices[order[batchRank]] = l.loopIndex(batchRank + 1);
  source.indices[order.back()] =
      l.loopIndex(batchRank) * width + l.loopIndex(batchRank + 2);
  shape.append({blocks, depth, width});
  Value weights =
      l.map(shape, l.element, source, [](ValueRange in) { return in[0]; });
  shape.truncate(batchRank);
  shape.push_back(blocks * depth * width);
  return makeBatchedGemm(l, l.shape, lhs, l.reshape(weights, shape),
                         machine.lanes, tile, Dot::Plain);
}
