//===- Winograd.h - 3x3 convolutions with fewer products --------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOCPU_WINOGRAD_H
#define XLAKIT_CONVERSION_GRAPHTOCPU_WINOGRAD_H

#include "Conversion/GraphToCPU/Filter.h"
#include "Conversion/GraphToCPU/Tiles.h"
#include "Conversion/GraphToCPU/WinogradGuard.h"

namespace mlir::xlakit {

/// The matrices of F(`tile` x `tile`, 3 x 3), row by row. For a quantized
/// filter they are integers, and the result is exact.
class Winograd {
public:
  /// Returns nothing unless it suits the convolution, and would be faster.
  static std::optional<Winograd> choose(const Machine &machine, cpu::Dot dot,
                                        const Filter &filter,
                                        ArrayRef<int64_t> outputShape);

  /// Returns the number of products for each tile and pair of channels.
  int64_t getPlanes() const { return (tile + 2) * (tile + 2); }
  /// Takes one column from [tap][channel] to [plane][channel].
  void transformFilter(ArrayRef<float> column,
                       MutableArrayRef<float> planes) const;

  int64_t tile;
  SmallVector<float> inputMatrix, outputMatrix;
  /// The output is this many times the convolution.
  uint32_t gain = 1;
  /// For floats.
  std::optional<WinogradGuard> guard;

private:
  Winograd(int64_t tile, bool isInteger);

  SmallVector<std::array<double, 3>> filterMatrix;
};

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOCPU_WINOGRAD_H
