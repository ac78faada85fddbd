//===- Comparison.cpp - How far apart two tensors are ---------------------===//

#include "Driver/Comparison.h"

#include "Dialect/Graph/Utils/RuntimeTypes.h"
#include "Elements.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::xlakit;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

static ArrayRef<int64_t> getShape(const XlakitTensor &tensor) {
  return {tensor.dims, static_cast<size_t>(tensor.rank)};
}

namespace {
/// Reads a tensor's real values.
struct Reader {
  Reader(const XlakitTensor &tensor, Type element)
      : tensor(tensor), size(llvm::product_of(getShape(tensor))) {
    if (auto quantized = dyn_cast<quant::UniformQuantizedType>(element)) {
      step = quantized.getScale();
      zeroPoint = quantized.getZeroPoint();
    }
  }

  long double getStored(int64_t i) const {
    return xlart::loadElement(tensor.type, tensor.data, i);
  }
  double get(int64_t i) const {
    return static_cast<double>(step != 0 ? (getStored(i) - zeroPoint) * step
                                         : getStored(i));
  }

  XlakitTensor tensor;
  int64_t size, zeroPoint = 0;
  double step = 0;
};
} // namespace

bool xlakit::conforms(const XlakitTensor &tensor, RankedTensorType type) {
  return tensor.type == getRuntimeType(type.getElementType()) &&
         succeeded(verifyCompatibleShape(getShape(tensor), type.getShape()));
}

VerifyReport::Range xlakit::findRange(const graph::Port &port,
                                      const XlakitTensor &tensor) {
  Reader reader(tensor, port.type.getElementType());
  VerifyReport::Range range{port.name,
                            graph::describe(port.type.clone(getShape(tensor))),
                            kInfinity, -kInfinity};
  for (int64_t i = 0; i < reader.size; ++i) {
    double value = reader.get(i);
    if (!std::isfinite(value)) {
      ++range.notFinite;
      continue;
    }
    range.least = std::min(range.least, value);
    range.greatest = std::max(range.greatest, value);
  }
  if (range.notFinite == reader.size)
    range.least = range.greatest = 0;
  return range;
}

static double getDistance(long double a, long double b) {
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  return std::isnan(a - b) ? kInfinity : static_cast<double>(std::abs(a - b));
}

VerifyReport::Difference xlakit::compare(const graph::Port &port,
                                         const XlakitTensor &actual,
                                         const XlakitTensor &expected,
                                         double tolerance, double magnitude) {
  VerifyReport::Range range = findRange(port, expected);
  VerifyReport::Difference result{port.name, range.type, kInfinity, 0,
                                  std::nullopt};
  result.largest = range.getMagnitude();
  if (getShape(actual) != getShape(expected))
    return result;

  Type element = port.type.getElementType();
  Reader ours(actual, element), theirs(expected, element);
  int64_t worst = 0;
  double error = 0;
  for (int64_t i = 0; i < ours.size; ++i)
    if (double distance = getDistance(ours.getStored(i), theirs.getStored(i));
        distance > error)
      std::tie(worst, error) = std::pair(i, distance);
  result.error = ours.step != 0 ? error * ours.step : error;
  result.allowed = ours.step;
  if (auto real = dyn_cast<FloatType>(element)) {
    double rounding =
        std::ldexp(4, -static_cast<int>(real.getFPMantissaWidth()));
    result.allowed =
        std::max(tolerance, rounding) * std::max(magnitude, result.largest);
  }
  result.index.emplace();
  if (ours.size != 0) {
    result.actual = ours.get(worst);
    result.expected = theirs.get(worst);
    for (int64_t size : llvm::reverse(getShape(actual))) {
      result.index->insert(result.index->begin(), worst % size);
      worst /= size;
    }
  }
  return result;
}
