//===- Halves.cpp - float16 as the low half of a word ---------------------===//
//
// No arithmetic is done on it, so a device needs no feature for it.
//
//===----------------------------------------------------------------------===//

#include "Conversion/VulkanToGPU/Functions.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

/// A driver may round toward zero, so it is given only what is exact.
static Value pack(ImplicitLocOpBuilder &b, Scalar real) {
  constexpr double kHalfwayToInfinity = 0x477ff000;
  FloatBits parts(real);
  Scalar nearest = (parts.size + 0xfff + ((parts.size >> 13) & 1)) & ~0x1fff;
  Scalar size = parts.size.max(FloatBits::kInfinity)
                    .replaceWhere(parts.size < kHalfwayToInfinity, nearest);
  Value zero = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  Value pair = vector::FromElementsOp::create(
      b, VectorType::get(2, b.getF32Type()),
      ValueRange{(size | parts.sign).real(), zero});
  return spirv::GLPackHalf2x16Op::create(b, b.getI32Type(), pair);
}

/// Returns a word that holds the float16 which `value` is or rounds to; or null
/// if that takes a conversion, and `mayConvert` is false.
static Value getWord(ImplicitLocOpBuilder &b, Value value, bool mayConvert) {
  Operation *op = value.getDefiningOp();
  FloatAttr constant;
  if (matchPattern(value, m_Constant(&constant))) {
    APFloat half = constant.getValue();
    bool isInexact = false;
    half.convert(APFloat::IEEEhalf(), APFloat::rmNearestTiesToEven, &isInexact);
    return arith::ConstantIntOp::create(
        b, static_cast<int64_t>(half.bitcastToAPInt().getZExtValue()), 32);
  }
  if (isa_and_present<arith::BitcastOp>(op) && value.getType().isF16())
    return arith::ExtUIOp::create(b, b.getI32Type(), op->getOperand(0));
  if (isa_and_present<arith::ExtFOp, arith::TruncFOp>(op))
    return getWord(b, op->getOperand(0), mayConvert || value.getType().isF16());
  // Padding then leaves what it loads as it is.
  if (auto choice = dyn_cast_if_present<arith::SelectOp>(op)) {
    bool isHalf = value.getType().isF16();
    Value yes = getWord(b, choice.getTrueValue(), isHalf);
    Value no = yes ? getWord(b, choice.getFalseValue(), isHalf) : nullptr;
    if (no)
      return arith::SelectOp::create(b, choice.getCondition(), yes, no);
  }
  return mayConvert ? pack(b, Scalar(b, value)) : nullptr;
}

/// Exact for denormals, which a driver may flush.
static Value widenExactly(Scalar bits) {
  Scalar size = bits & 0x7fff, moved = size << 13;
  Scalar tiny = (size.toFloat() * 0x1p-24).bits();
  // The exponent's bias grows by 112, and that of an infinity or NaN by 224.
  Scalar wide = (moved + (224 << 23))
                    .replaceWhere(size < 0x7c00, moved + (112 << 23))
                    .replaceWhere(size < 0x400, tiny);
  return (wide | (bits & 0x8000) << 16).real();
}

Value vulkan::expandHalf(ImplicitLocOpBuilder &b, Operation *op) {
  if (!isa<arith::ExtFOp, arith::BitcastOp>(op) ||
      !op->getOperand(0).getType().isF16())
    return nullptr;
  Value word = getWord(b, op->getOperand(0), /*mayConvert=*/true);
  auto widening = dyn_cast<arith::ExtFOp>(op);
  if (!widening)
    return arith::TruncIOp::create(b, op->getResult(0).getType(), word);
  if (widening.getFastmath() != arith::FastMathFlags::afn)
    return widenExactly(Scalar(b, word));
  return vector::ExtractOp::create(
      b,
      spirv::GLUnpackHalf2x16Op::create(b, VectorType::get(2, b.getF32Type()),
                                        word),
      0);
}
