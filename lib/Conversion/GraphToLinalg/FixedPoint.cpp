//===- FixedPoint.cpp - Scaling integers without floats -------------------===//

#include "Conversion/GraphToLinalg/FixedPoint.h"

#include <cmath>

using namespace mlir;
using namespace mlir::xlakit;

static int64_t toFixed(double real, int fractionalBits) {
  return std::llround(std::ldexp(real, fractionalBits));
}

Multiplier::Multiplier(double real) {
  int power = 0;
  mantissa = toFixed(std::frexp(real, &power), 31);
  exponent = power;
  if (mantissa > INT32_MAX) {
    mantissa /= 2;
    ++exponent;
  }
  if (exponent < -31)
    mantissa = exponent = 0;
  exponent = std::min<int64_t>(exponent, 31);
}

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

int64_t xlakit::computeExponential(int64_t x) {
  if (x == 0)
    return INT32_MAX;
  auto multiply = [](int64_t a, int64_t b) {
    return (a * b + (1 << 30)) >> 31;
  };
  auto halve = [](int64_t a, int bits) {
    return (a + ((int64_t{1} << bits) - (a < 0)) / 2) >> bits;
  };
  // Whole quarters come off first. The rest is a Taylor series around -1/8.
  constexpr int64_t kQuarter = 1 << 24;
  int64_t rest = (x & (kQuarter - 1)) - kQuarter,
          quarters = (rest - x) / kQuarter;
  int64_t t = rest * 32 + (1 << 28), t2 = multiply(t, t), t3 = multiply(t2, t);
  int64_t tail = halve(
      multiply(halve(multiply(t2, t2), 2) + t3, toFixed(1.0 / 3, 31)) + t2, 1);
  int64_t center = toFixed(std::exp(-1.0 / 8), 31),
          result = center + multiply(center, t + tail);
  for (int bit = 0; bit < 7; ++bit)
    if (quarters >> bit & 1)
      result = multiply(result, toFixed(std::exp(-std::ldexp(0.25, bit)), 31));
  return result;
}
