//===- WinogradGuard.h - Where Winograd's rounding is harmless --*- C++ -*-===//
//
// In floats, each output of a tile carries the rounding of the tile's whole
// patch, where a direct sum carries only that of its own window. So an output
// that should be 0, or far smaller than its neighbors, would be noise, and one
// NaN would reach them all. A tile may use Winograd's form only if each of its
// windows holds several times the patch's largest element.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_CONVERSION_GRAPHTOCPU_WINOGRADGUARD_H
#define XLAKIT_CONVERSION_GRAPHTOCPU_WINOGRADGUARD_H

#include "Conversion/GraphToCPU/Filter.h"
#include "Conversion/GraphToLinalg/Lowering.h"

namespace mlir::xlakit {

class WinogradGuard {
public:
  /// Returns nothing for weights that look designed or pruned. Their direct
  /// sums may be exact, or ignore most of what a window holds.
  static std::optional<WinogradGuard> get(const Filter &filter);

  /// Returns a byte for each tile of the layer that `l` lowers, which is 1 if
  /// the tile is safe. `image` is padded to whole tiles.
  Value findSafeTiles(Lowering &l, Value image, int64_t tile) const;

private:
  /// How much each input channel counts in the outputs.
  SmallVector<double> importance;
  /// How many times the patch's largest element a window must hold.
  int64_t spread = 0;
};

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOCPU_WINOGRADGUARD_H
