//===- FixedPoint.cpp - Scaling integers without floats -------------------===//

#include "Conversion/GraphToLinalg/FixedPoint.h"

#include <cmath>

using namespace mlir;
using namespace mlir::xlakit;

Value FixedPoint::multiplyFractions(Value x, Value y) {
  return shiftRight(add(mul(x, y), integer(1 << 30)), integer(31));
}

Value FixedPoint::divideByPower(Value x, Value bits) {
  Value divisor = shiftLeft(integer(1), bits);
  // For a negative `x`, just under a half; with no shift, nothing either way.
  Value half = shiftRight(add(divisor, shiftRight(x, integer(63))), integer(1));
  return shiftRight(add(x, half), bits);
}

Value FixedPoint::scale(Value x, Value mantissa, Value exponent) {
  Value left = b.createOrFold<arith::MaxSIOp>(exponent, integer(0));
  Value right = b.createOrFold<arith::SubIOp>(left, exponent);
  return divideByPower(multiplyFractions(shiftLeft(x, left), mantissa), right);
}

Value FixedPoint::scale(Value x, double real) {
  Multiplier multiplier(real);
  Value mantissa = integer(multiplier.mantissa);
  return scale(x, mantissa, integer(multiplier.exponent));
}

Value FixedPoint::scaleWide(Value x, Value mantissa, Value exponent) {
  Value narrow = shiftRight(add(mantissa, integer(1 << 15)), integer(16));
  Value product = mul(x, min(narrow, integer(INT16_MAX)));
  Value bits = sub(integer(14), min(exponent, integer(14)));
  return shiftRight(add(shiftRight(product, bits), integer(1)), integer(1));
}

/// Three Newton steps on half the denominator, with 29 fractional bits.
Value FixedPoint::invertOnePlus(Value x) {
  Value half = shiftRight(add(x, integer(int64_t{1} << 31)), integer(1));
  Value guess = multiplyFractions(half, integer(toFixed(-32.0 / 17, 29)));
  guess = add(guess, integer(toFixed(48.0 / 17, 29)));
  for (int step = 0; step < 3; ++step) {
    Value error = sub(integer(1 << 29), multiplyFractions(half, guess));
    guess = add(guess, shiftLeft(multiplyFractions(guess, error), integer(2)));
  }
  Value doubled = add(guess, guess);
  return min(doubled, integer(INT32_MAX));
}

std::pair<Value, Value> FixedPoint::invertRoot(Value x) {
  // Scales it by a power of 4, to between 2^27 and 2^29.
  Value top = sub(integer(63),
                  math::CountLeadingZerosOp::create(b, max(x, integer(1))));
  Value pairs = shiftRight(sub(integer(28), top), integer(1));
  Value scaled =
      shiftRight(shiftLeft(x, add(add(pairs, pairs), integer(8))), integer(8));
  Value half = divideByPower(shiftRight(scaled, integer(1)), integer(1));
  Value guess = integer(1 << 28);
  for (int step = 0; step < 5; ++step) {
    Value cube = multiplyFractions(multiplyFractions(guess, guess), guess);
    cube = min(shiftLeft(cube, integer(6)), integer(INT32_MAX));
    Value more = multiplyFractions(integer(3 << 27), guess);
    guess = shiftLeft(sub(more, multiplyFractions(half, cube)), integer(3));
  }
  guess = multiplyFractions(guess, integer(toFixed(std::sqrt(0.5), 31)));
  Value exponent = sub(pairs, integer(11)), isSmall = less(x, integer(2));
  guess = shiftLeft(guess, max(exponent, integer(0)));
  exponent = select(isSmall, integer(0), min(exponent, integer(0)));
  return {select(isSmall, integer(INT32_MAX), guess), exponent};
}

Value FixedPoint::center(Value stored, Type quantized) {
  Value wide = Arithmetic(b, quantized).convertTo(type, stored);
  return sub(
      wide,
      integer(cast<quant::UniformQuantizedType>(quantized).getZeroPoint()));
}

Value FixedPoint::store(Value steps, Type quantized) {
  auto uniform = cast<quant::UniformQuantizedType>(quantized);
  Value stored = add(steps, integer(uniform.getZeroPoint()));
  stored = max(stored, integer(uniform.getStorageTypeMin()));
  return convertTo(quantized,
                   min(stored, integer(uniform.getStorageTypeMax())));
}
