//===- ImageInput.h - Makes an input of an image ----------------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLA_RUN_IMAGEINPUT_H
#define XLAKIT_TOOLS_XLA_RUN_IMAGEINPUT_H

#include "Array.h"
#include "Image.h"

namespace xlart {

/// A pixel from 0 to 255 stands for `(pixel - mean) * scale`. Each has a value
/// for all channels or for each. With neither, the input's type decides.
struct Normalization {
  std::vector<double> mean, scale;

  bool isGiven() const { return !mean.empty() || !scale.empty(); }
};

/// Reads numbers or fractions with commas between, such as "1/255". Returns
/// nothing if `text` is not that.
std::vector<double> parseNumbers(const std::string &text);

/// Returns `image` as the one of `ports` that takes images, under its name.
/// Prints a note of what it did.
absl::StatusOr<Array> makeImageInput(const Image &image,
                                     std::span<const XlakitPort> ports,
                                     Normalization normalization);

} // namespace xlart

#endif // XLAKIT_TOOLS_XLA_RUN_IMAGEINPUT_H
