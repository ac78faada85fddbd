//===- Filter.cpp - A layer's constants and geometry ----------------------===//

#include "Conversion/GraphToCPU/Filter.h"

#include "Dialect/Graph/Utils/QuantizedKernels.h"
#include "Formats/Weights/WeightFormats.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

/// Each phase of the output gets a kernel of its own, which needs a tap.
static bool hasPhases(TransposeConv2DOp op) {
  constexpr int64_t kMaxPhases = 16;
  ShapeContext context;
  return llvm::product_of(op.getStrides()) <= kMaxPhases &&
         ShapedType::isStaticShape(
             getTensorType(op.getInput()).getShape().drop_front()) &&
         ShapedType::isStaticShape(op.getType().getShape().drop_front()) &&
         llvm::all_of(op.getWindow(context), [](const WindowAxis &axis) {
           return axis.dilation == 1 && lt(0, axis.output).isKnownTrue() &&
                  le(axis.stride, axis.size).isKnownTrue();
         });
}

/// A group must fill vectors of at least 4 lanes, or share one with others.
static bool hasRegularGroups(const Filter &filter) {
  int64_t width = filter.columns / filter.groups;
  return filter.groups == 1 || width % 4 == 0 ||
         (width <= 2 && filter.channels <= kMaxSharingChannels);
}

std::optional<Filter> Filter::match(Operation *op) {
  // A splat this large stands for no real model, and packing would expand it.
  constexpr int64_t kMaxSplatElements = 1 << 24, kMaxDepthwiseTaps = 64;
  if (!isa<WeightedLayer, MatMulOp>(op))
    return std::nullopt;
  std::optional<HostTensor> data = HostTensor::match(op->getOperand(1));
  if (!data || data->size() == 0 ||
      (data->isSplat() && data->size() > kMaxSplatElements))
    return std::nullopt;
  ArrayRef<int64_t> shape = data->getType().getShape(),
                    input = getTensorType(op->getOperand(0)).getShape();
  // Each column is contiguous if the output channel comes first.
  auto describe = [&](bool isOutputFirst) {
    int64_t columns = isOutputFirst ? shape.front() : shape.back(),
            depth = data->size() / columns;
    return Filter{.constant = op->getOperand(1).getDefiningOp<ConstantOp>(),
                  .depth = depth,
                  .columns = columns,
                  .depthStride = isOutputFirst ? 1 : columns,
                  .columnStride = isOutputFirst ? depth : 1,
                  .window = {},
                  .strides = {},
                  .dilations = {},
                  .channels = depth};
  };
  auto describeWindow = [&](auto conv, bool isOutputFirst) {
    Filter filter = describe(isOutputFirst);
    filter.window = shape.slice(1, 2);
    filter.strides = conv.getStrides();
    filter.dilations = conv.getDilations();
    filter.channels = filter.depth / (shape[1] * shape[2]);
    return filter;
  };
  if (isa<DenseOp>(op))
    return describe(true);
  if (auto matmul = dyn_cast<MatMulOp>(op);
      matmul && shape.size() == 2 && !matmul.getTransposeLhs())
    return describe(matmul.getTransposeRhs());
  if (auto conv = dyn_cast<Conv2DOp>(op); conv && input[3] >= shape[3]) {
    Filter filter = describeWindow(conv, true);
    filter.groups = input[3] / shape[3];
    return hasRegularGroups(filter) ? std::optional(filter) : std::nullopt;
  }
  if (auto conv = dyn_cast<TransposeConv2DOp>(op); conv && hasPhases(conv))
    return describeWindow(conv, true);
  if (auto conv = dyn_cast<DepthwiseConv2DOp>(op);
      conv && input[3] == shape[3] && shape[2] <= kMaxDepthwiseTaps &&
      ShapedType::isStaticShape(input.drop_front()))
    return describeWindow(conv, false);
  return std::nullopt;
}

/// A filter with a scale for each channel is symmetric, or it was refused.
static int64_t getZeroPoint(Value filter) {
  quant::UniformQuantizedType uniform = getUniform(filter);
  return uniform ? uniform.getZeroPoint() : 0;
}

void Filter::readColumn(int64_t column, MutableArrayRef<float> values) const {
  Value tensor = ConstantOp(constant);
  HostTensor data = HostTensor::match(tensor).value();
  int64_t step = data.isSplat() ? 0 : 1;
  auto read = [&](int64_t first, MutableArrayRef<float> part) {
    WeightFormat::findHeld(getElementTypeOrSelf(tensor))
        ->read(data.getBytes().data(),
               step * (column * columnStride + first * depthStride),
               step * depthStride, part);
  };
  if (taps.empty())
    read(0, values);
  for (auto [i, tap] : llvm::enumerate(taps))
    read(tap * channels, values.slice(i * channels, channels));
  if (int64_t zeroPoint = getZeroPoint(tensor))
    for (float &value : values)
      value -= static_cast<float>(zeroPoint);
}

double xlakit::getNorm(ArrayRef<float> column) {
  double sum = 0;
  for (float weight : column)
    sum += std::abs(weight);
  return sum;
}

bool Filter::fitsBytes() const {
  Value tensor = ConstantOp(constant);
  return getZeroPoint(tensor) ==
         (isUnsigned(getElementTypeOrSelf(tensor)) ? 128 : 0);
}

Value xlakit::getBias(Operation *op) {
  auto layer = dyn_cast<WeightedLayer>(op);
  return layer ? layer.getBias() : nullptr;
}

PadOp xlakit::getAbsorbedPad(Operation *op) {
  // Each padded column of a depthwise layer gets code of its own.
  constexpr int64_t kMaxAmount = 8;
  auto pad = op->getOperand(0).getDefiningOp<PadOp>();
  if (!pad || pad.getValue() || !isa<Conv2DOp, DepthwiseConv2DOp>(op) ||
      !pad.getInput().getType().hasStaticShape() ||
      pad.getInput().getType().getNumElements() == 0)
    return nullptr;
  std::optional<HostTensor> amounts = HostTensor::match(pad.getPaddings());
  if (!amounts)
    return nullptr;
  for (int64_t i = 0; i < amounts->size(); ++i)
    if (bool isSpatial = i / 2 == 1 || i / 2 == 2;
        amounts->getInt(i) > (isSpatial ? kMaxAmount : 0))
      return nullptr;
  return pad;
}

Value xlakit::getUnpaddedInput(Operation *op) {
  PadOp pad = getAbsorbedPad(op);
  return pad ? pad.getInput() : op->getOperand(0);
}

Window xlakit::getUnpaddedWindow(Operation *op, ShapeContext &context) {
  Window window = cast<WindowedLayer>(op).getWindow(context);
  if (PadOp pad = getAbsorbedPad(op)) {
    Shape amounts = context.getValues(pad.getPaddings());
    for (auto [i, axis] : llvm::enumerate(window)) {
      Dim before = amounts[2 * i + 2], after = amounts[2 * i + 3];
      axis.input = axis.input - before - after;
      axis.padBefore = axis.padBefore + before;
      axis.padAfter = axis.padAfter + after;
    }
  }
  return window;
}
