//===- Tiles.h - Chooses register tiles -------------------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOCPU_TILES_H
#define XLAKIT_CONVERSION_GRAPHTOCPU_TILES_H

#include <cstdint>
#include <optional>

namespace mlir::xlakit {

/// What tiles depend on, in elements of the kernel's type.
struct Machine {
  int64_t lanes, registers, cacheElements;
};

/// The attributes of the same names on `cpu.gemm`.
struct GemmTile {
  int64_t rows, vectors, group;
};

/// `rows` is absent if it is known only at run time.
GemmTile chooseGemmTile(const Machine &machine, std::optional<int64_t> rows,
                        int64_t columns, int64_t depth);

/// Returns how many pixels of a row of `width` a depthwise tile takes.
int64_t chooseDepthwiseColumns(const Machine &machine, int64_t width);

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_GRAPHTOCPU_TILES_H
