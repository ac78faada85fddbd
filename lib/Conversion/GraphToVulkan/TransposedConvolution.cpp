//===- TransposedConvolution.cpp - Skips the spread-out zeros -------------===//
//
// Before it is cropped, pixel `y * stride + phase` of a transposed convolution
// is the sum over `t` of pixel `y - t` of the input, times tap `t * stride +
// phase` of the filter. So each phase is a plain convolution.
//
//===----------------------------------------------------------------------===//

#include "Conversion/GraphToLinalg/Arithmetic.h"
#include "Conversion/GraphToLinalg/Quantized.h"
#include "Conversion/GraphToVulkan/Lowerings.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using Access = Lowering::Access;

namespace {
/// Its results are indexed by image, phase, pixel of the phase, and channel.
class Phases {
public:
  Phases(Lowering &l, TransposeConv2DOp op);

  /// For a filter that gives each phase equally many taps.
  Value sumTogether();
  Value sumApart();
  Value interleave(Value phases);

private:
  /// `weights` goes by the result's loops, then the taps and the input channel.
  Value sum(ArrayRef<Dim> phases, const Access &weights);
  Shape getShape(ArrayRef<Dim> phases) const {
    return {l.shape[0], phases[0], phases[1], pixels[0], pixels[1], l.shape[3]};
  }

  Lowering &l;
  TransposeConv2DOp op;
  Window window;
  Value padded, filter;
  /// Down and across. `taps` is the most that a phase has.
  Shape strides, pixels, taps;
};
} // namespace

/// Returns the pixels of each phase, which include some that are cropped.
static Dim countPixels(const WindowAxis &axis) {
  return ceilDiv(axis.padBefore + axis.input, axis.stride);
}

Phases::Phases(Lowering &l, TransposeConv2DOp op)
    : l(l), op(op), window(op.getWindow(l)),
      filter(getFactor(l, op.getFilter())) {
  Shape amounts(8, 0);
  for (auto [i, axis] : llvm::enumerate(window)) {
    strides.push_back(axis.stride);
    pixels.push_back(countPixels(axis));
    taps.push_back(ceilDiv(axis.size, axis.stride));
    amounts[2 * i + 2] = taps[i] - 1;
    amounts[2 * i + 3] = max(pixels[i] - axis.output, 0);
  }
  Value input = getFactor(l, op.getInput());
  padded = l.pad(input, amounts, Arithmetic(l, input).number(0));
}

Value Phases::sum(ArrayRef<Dim> phases, const Access &weights) {
  Access image{padded, {l.loopIndex(0)}};
  for (unsigned i : {0, 1})
    image.indices.push_back(l.loopIndex(3 + i) + (taps[i].toStatic() - 1) -
                            l.loopIndex(6 + i));
  image.indices.push_back(l.loopIndex(8));
  return contract(l, op, getShape(phases), 3, image, weights);
}

Value Phases::sumTogether() {
  Access weights{l.reshape(filter, {l.shape[3], taps[0], strides[0], taps[1],
                                    strides[1], l.shapeOf(filter)[3]}),
                 {}};
  for (unsigned loop : {5, 6, 1, 7, 2, 8})
    weights.indices.push_back(l.loopIndex(loop));
  return sum(strides, weights);
}

Value Phases::sumApart() {
  auto getSpans = [](ArrayRef<Dim> sizes) {
    return llvm::map_to_vector(sizes, [](Dim size) { return Span{0, size}; });
  };
  Value all =
      l.fill(getShape(strides), Arithmetic(l, getSumType(op)).number(0));
  for (int64_t phase = 0; phase < window[0].stride * window[1].stride;
       ++phase) {
    SmallVector<Span> own = getSpans(l.shapeOf(filter));
    SmallVector<Span> place = getSpans(getShape({1, 1}));
    for (auto [i, first] : llvm::enumerate(delinearize(phase, strides))) {
      own[i + 1] = {first, ceilDiv(max(window[i].size - first, 0), strides[i]),
                    window[i].stride};
      place[i + 1].offset = first;
    }
    if (isEmpty({own[1].size, own[2].size}))
      continue;
    Access weights{l.slice(filter, own), {}};
    for (unsigned loop : {5, 6, 7, 8})
      weights.indices.push_back(l.loopIndex(loop));
    all = l.insert(sum({1, 1}, weights), all, place);
  }
  return all;
}

Value Phases::interleave(Value phases) {
  Access from{phases, {}};
  for (unsigned loop : {0, 2, 4, 1, 3, 5})
    from.indices.push_back(l.loopIndex(loop));
  Value woven = l.map(
      {l.shape[0], pixels[0], strides[0], pixels[1], strides[1], l.shape[3]},
      getSumType(op), from, [](ValueRange in) { return in[0]; });
  woven = l.reshape(woven, {l.shape[0], pixels[0] * strides[0],
                            pixels[1] * strides[1], l.shape[3]});
  return l.slice(woven, {{0, l.shape[0]},
                         {window[0].padBefore, l.shape[1]},
                         {window[1].padBefore, l.shape[2]},
                         {0, l.shape[3]}});
}

Value vulkan::sumLayer(Lowering &l, Operation *layer, const Device &device) {
  // Each takes a dispatch.
  constexpr int64_t kMaxPhasesApart = 16;
  auto op = dyn_cast<TransposeConv2DOp>(layer);
  if (!op)
    return sumProducts(l, layer);
  auto [down, across] = op.getWindow(l);
  bool isEven = (down.size % down.stride).isKnownEqual(0) &&
                (across.size % across.stride).isKnownEqual(0);
  Dim bytes = l.shape[0] * countPixels(down) * down.stride *
              countPixels(across) * across.stride * l.shape[3] *
              getElementBytes(getSumType(op));
  if (bytes.toStatic() > device.bufferBytes || down.dilation != 1 ||
      across.dilation != 1 ||
      (!isEven && down.stride * across.stride > kMaxPhasesApart))
    return sumProducts(l, layer);
  Phases phases(l, op);
  return phases.interleave(isEven ? phases.sumTogether() : phases.sumApart());
}
