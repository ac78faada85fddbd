//===- Spectrum.cpp - Fourier transforms, in real numbers -----------------===//

#include "Target/TFLite/Rules/Rules.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tflite;
using enum BuiltinOperator;

/// Returns the real and the imaginary part of the matrix that takes the first
/// `samples` of `length` to the first `bins`.
static Terms makeTransform(OpReader &r, int64_t bins, int64_t samples,
                           int64_t length) {
  auto type = RankedTensorType::get({bins, samples}, r.getF32Type());
  HostTensorBuilder real(type), imaginary(type);
  for (int64_t i = 0; i < bins * samples; ++i) {
    int64_t turns = i / samples * (i % samples) % length;
    double angle = -2 * std::numbers::pi * static_cast<double>(turns) /
                   static_cast<double>(length);
    real.setFloat(i, std::cos(angle));
    imaginary.setFloat(i, std::sin(angle));
  }
  return {{r, r.constant(type, real.finish())},
          {r, r.constant(type, imaginary.finish())}};
}

/// As matrix products, which is why the length is limited.
static Terms readRfft2d(OpReader &r) {
  constexpr int64_t kMaxLength = 4096;
  SmallVector<int64_t> lengths = r.getConstantInts(r[1], "the length");
  Term x = r[0];
  if (!r.require(
          lengths.size() == 2 && x.staticSize(-2) > 0 && x.staticSize(-1) > 0 &&
              llvm::all_of(lengths,
                           [](int64_t n) { return n > 0 && n <= kMaxLength; }),
          "the last two sizes must be static, and each length at most " +
              Twine(kMaxLength)))
    return {};
  int64_t rows = std::min(x.staticSize(-2), lengths[0]),
          columns = std::min(x.staticSize(-1), lengths[1]);
  x = x.slice(-2, 0, rows).slice(-1, 0, columns);
  Terms across = makeTransform(r, lengths[1] / 2 + 1, columns, lengths[1]);
  Term real = x.apply<DenseOp>(across[0], nullptr),
       imaginary = x.apply<DenseOp>(across[1], nullptr);
  if (lengths[0] == 1)
    return {real, imaginary};
  Terms down = makeTransform(r, lengths[0], rows, lengths[0]);
  return {down[0].apply<MatMulOp>(real) - down[1].apply<MatMulOp>(imaginary),
          down[0].apply<MatMulOp>(imaginary) + down[1].apply<MatMulOp>(real)};
}

static Term getImaginary(OpReader &r) {
  return r.require(r.imaginary[0] != nullptr, "the input must be complex")
             ? Term(r, r.imaginary[0])
             : r[0];
}

void tflite::addSpectrumRules(RuleTable &t) {
  t.add(RFFT2D, 2, readRfft2d);
  t.add(REAL, 1, [](OpReader &r) { return r[0]; });
  t.add(IMAG, 1, getImaginary);
  t.add(COMPLEX_ABS, 1, [](OpReader &r) {
    Term imaginary = getImaginary(r);
    return (r[0] * r[0] + imaginary * imaginary).apply<SqrtOp>();
  });
}
