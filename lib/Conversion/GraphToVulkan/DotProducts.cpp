//===- DotProducts.cpp - Multiplies bytes four at a time ------------------===//

#include "Conversion/GraphToLinalg/Arithmetic.h"
#include "Conversion/GraphToLinalg/Quantized.h"
#include "Conversion/GraphToVulkan/Lowerings.h"
#include "Dialect/Vulkan/IR/Vulkan.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using vulkan::kLanes;

static bool holdsSignedBytes(Value tensor) {
  auto type = dyn_cast<quant::QuantizedType>(getElementTypeOrSelf(tensor));
  return type && type.isSigned() && getElementBytes(type) == 1;
}

bool vulkan::canSumInWords(Operation *layer) {
  if (!isa<Conv2DOp, DenseOp>(layer))
    return false;
  Value input = layer->getOperand(0), filter = layer->getOperand(1);
  std::optional<HostTensor> weights = HostTensor::match(filter);
  return holdsSignedBytes(input) && getUniform(input) &&
         holdsSignedBytes(filter) && hasSymmetricFilter(layer) && weights &&
         !weights->isSplat() &&
         weights->getType().getShape().back() % kLanes == 0;
}

static RankedTensorType getWordsType(Builder &b, Value bytes) {
  SmallVector<int64_t> shape(getTensorType(bytes).getShape());
  shape.back() /= kLanes;
  return RankedTensorType::get(shape, b.getI32Type());
}

/// The input keeps its zero point, whose products are taken off at the end.
Value vulkan::sumInWords(Lowering &l, Operation *layer) {
  Value input = layer->getOperand(0), filter = layer->getOperand(1);
  HostTensor weights = HostTensor::match(filter).value();
  HostTensorBuilder packed(getWordsType(l, filter));
  llvm::copy(weights.getBytes(), packed.getBytes().begin());
  int64_t zero = getUniform(input).getZeroPoint();
  Arithmetic words(l, l.getI32Type());
  auto multiply = [&](Value x, Value y) -> Value {
    return spirv::SDotOp::create(
        l, words.type, x, y,
        l.getAttr<spirv::PackedVectorFormatAttr>(
            spirv::PackedVectorFormat::PackedVectorFormat4x8Bit));
  };
  Factors factors{WordsOp::create(l, getWordsType(l, input), l.get(input)),
                  lowerConstant(l, packed.finish()),
                  words.number(static_cast<int32_t>(static_cast<uint8_t>(zero) *
                                                    0x01010101U)),
                  multiply};
  auto dense = dyn_cast<DenseOp>(layer);
  Value sums = dense ? sumDense(l, dense, factors)
                     : sumConv(l, cast<Conv2DOp>(layer), factors);
  if (zero == 0)
    return sums;

  int64_t channels = weights.getType().getDimSize(0);
  int64_t depth = weights.size() / channels;
  Value excess =
      makeVector(l, words.type, channels, [&](auto &data, int64_t i) {
        auto own = weights.getBytes().slice(i * depth, depth);
        int64_t total = 0;
        for (char weight : own)
          total += static_cast<int8_t>(weight);
        data.setInt(i, total * zero);
      });
  return l.map(l.shape, words.type,
               {l.identity(sums), {excess, {l.loopIndex(l.shape.size() - 1)}}},
               [&](ValueRange in) { return words.sub(in[0], in[1]); });
}
