//===- Trial.cpp - Made-up values for a kernel ----------------------------===//

#include "Run/Tune/Trial.h"

#include "absl/strings/str_format.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <random>

namespace xlart {

static constexpr int kChoices = 256;

/// Floats are eighths, so that sums of their products are exact in any order.
/// What follows a sum then gets the same number from every schedule, however
/// ill-conditioned it is.
static double getChoice(int32_t type, Trial trial, int number) {
  if (type == XLAKIT_BOOL)
    return number % 2;
  if (trial == Trial::Positive)
    return isFloat(type) ? (number % 8 + 1) / 8.0 : number % 2 + 1;
  if (isFloat(type))
    return (number % 17 - 8) / 8.0;
  // Narrow integers are quantized values, and wide ones are often indices.
  int range = xlakitTypeSize(type) < 4 ? kChoices : 16;
  return number % range - (isSigned(type) ? range / 2 : 0);
}

std::vector<Array> makeTensors(const TunableKernel &kernel, Trial trial) {
  std::vector<Array> tensors;
  std::mt19937 random; // NOLINT(bugprone-random-generator-seed): repeatable.
  for (auto [type, elements] : kernel.inputs) {
    Array choices = Array::create("", type, {kChoices});
    for (int i = 0; i < kChoices; ++i)
      choices.set(i, getChoice(type, trial, i));
    std::vector<char> &bytes =
        tensors.emplace_back(Array::create("", type, {elements})).bytes;
    size_t size = xlakitTypeSize(type);
    for (size_t at = 0; at < bytes.size(); at += size)
      std::memcpy(&bytes[at], &choices.bytes[random() % kChoices * size], size);
  }
  // This is NaN where a kernel writes nothing, and a status with no failure.
  for (auto [type, elements] : kernel.outputs)
    std::ranges::fill(
        tensors.emplace_back(Array::create("", type, {elements})).bytes,
        '\xff');
  return tensors;
}

/// As a share of the largest value.
static double getTolerance(const TunableKernel &kernel) {
  auto isHalf = [](auto tensor) { return tensor.type == XLAKIT_FLOAT16; };
  return std::ranges::any_of(kernel.inputs, isHalf) ||
                 std::ranges::any_of(kernel.outputs, isHalf)
             ? 2e-3
             : 2e-5;
}

std::string findDifference(const TunableKernel &kernel, const Array &actual,
                           const Array &expected) {
  if (actual.bytes == expected.bytes)
    return "";
  size_t size = expected.size();
  long double largest = 0;
  for (size_t i = 0; isFloat(expected.type) && i < size; ++i)
    if (long double value = expected.get(i); std::isfinite(value))
      largest = std::max(largest, std::abs(value));
  long double allowed = largest * getTolerance(kernel);
  for (size_t i = 0; i < size; ++i) {
    long double a = actual.get(i), b = expected.get(i);
    if (a != b && !(std::abs(a - b) <= allowed) &&
        !(std::isnan(a) && std::isnan(b)))
      return absl::StrFormat("element %d is %.9Lg, and the default's is %.9Lg",
                             i, a, b);
  }
  return "";
}

bool isTelling(std::span<const Array> outputs) {
  std::optional<long double> first;
  for (const Array &output : outputs) {
    for (size_t i = 0; i < output.size(); ++i) {
      long double value = output.get(i);
      if (!std::isfinite(value))
        continue;
      if (first && value != *first)
        return true;
      first = value;
    }
  }
  return false;
}

} // namespace xlart
