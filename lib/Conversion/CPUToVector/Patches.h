//===- Patches.h - Shares out rows and channels together --------*- C++ -*-===//
//
// A layer with few rows can't keep many threads busy by rows alone, and each of
// them would read all of its weights. So the rows are cut into bands, and the
// cells of a band are dealt out column by column. With a band for each thread,
// that is a split by rows. With one band, it is a split by channels.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_CONVERSION_CPUTOVECTOR_PATCHES_H
#define XLAKIT_CONVERSION_CPUTOVECTOR_PATCHES_H

#include "Conversion/CPUToVector/KernelBuilder.h"

namespace mlir::xlakit::cpu {

/// A kernel's work, as `count` matrices of cells. A cell is one row by one
/// column, and a column is `width` of the row's `vectors`, or what is left.
struct Grid {
  Dim count, rows;
  int64_t vectors, width;

  int64_t countColumns() const {
    return llvm::divideCeilSigned(vectors, width);
  }
};

/// The cells that one part has in one band.
struct Patch {
  /// The matrix, the band's first row in it, and the band's number of rows.
  Dim matrix, top, height;
  /// The patch starts at `firstRow` of the band in its first column, and ends
  /// before `endRow` in its last.
  Dim firstColumn, firstRow, lastColumn, endRow;

  /// Builds a loop over the rows that have cells in the columns from `begin` to
  /// `end`. `body` gets the row of the matrix, and the range of those cells.
  void forEachRow(KernelBuilder &b, Dim begin, Dim end,
                  function_ref<void(Dim, Dim, Dim)> body) const;
  void forEachRow(KernelBuilder &b,
                  function_ref<void(Dim, Dim, Dim)> body) const {
    forEachRow(b, firstColumn, lastColumn + 1, body);
  }
};

/// Builds a loop over this call's patches, where each matrix has at most
/// `bands` bands.
void forEachPatch(KernelBuilder &b, const Grid &grid, Dim bands,
                  function_ref<void(const Patch &)> body);

/// Builds a loop over this call's share of `rows`, and of their `channels`, for
/// a kernel that reads only the channels that it writes to `output`.
/// `body` gets the row's indices and a range of vectors of `lanes`.
void forEachRowOfVectors(KernelBuilder &b, ArrayRef<Dim> rows,
                         const Epilogue &output, int64_t lanes,
                         function_ref<void(ArrayRef<Dim>, Dim, Dim)> body);

/// Builds a loop over the blocks of `width` channels from `begin` to `end`.
/// `body` gets each, and its width, which is less for the last of `channels`.
void forEachBlock(KernelBuilder &b, Dim begin, Dim end, int64_t channels,
                  int64_t width, function_ref<void(Dim, int64_t)> body);

} // namespace mlir::xlakit::cpu

#endif // XLAKIT_CONVERSION_CPUTOVECTOR_PATCHES_H
