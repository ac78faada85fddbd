//===- Functions.h - What Vulkan lacks, or lets be imprecise ----*- C++ -*-===//
//
// These forms count on IEEE sums and products, and on a quotient within 2.5
// ulp. They have no loops, since a driver may cap the trips of a thread.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_CONVERSION_VULKANTOGPU_FUNCTIONS_H
#define XLAKIT_CONVERSION_VULKANTOGPU_FUNCTIONS_H

#include "Dialect/Graph/Utils/ScalarMath.h"

namespace mlir::xlakit::vulkan {

/// Each returns the replacement of `op`, or null if it stays.
Value expandFunction(ImplicitLocOpBuilder &b, Operation *op);
Value expandHalf(ImplicitLocOpBuilder &b, Operation *op);
Value expandDivision(ImplicitLocOpBuilder &b, Operation *op, bool hasInt64);

/// The fields of an f32. A device need not compare NaNs, infinities or
/// denormals rightly, but it does their bits.
struct FloatBits {
  static constexpr double kSign = 0x80000000, kInfinity = 0x7f800000,
                          kLeastNormal = 0x800000;

  explicit FloatBits(Scalar x)
      : sign(x.bits() & kSign), size(x.bits() & (kSign - 1)) {}

  Scalar isNegative() const { return sign < 0; }
  Scalar isZero() const { return size.equals(0); }
  Scalar isFinite() const { return size < kInfinity; }
  Scalar isInfinite() const { return size.equals(kInfinity); }
  Scalar isNaN() const { return size > kInfinity; }
  /// The size is `mantissa * 2^(exponent - 150)`.
  Scalar exponent() const { return (size >> 23).max(1); }
  Scalar mantissa() const { return size - ((exponent() - 1) << 23); }
  /// Negates `x` if this is negative.
  Scalar giveSign(Scalar x) const { return (x.bits() ^ sign).real(); }

  Scalar sign, size;
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_CONVERSION_VULKANTOGPU_FUNCTIONS_H
