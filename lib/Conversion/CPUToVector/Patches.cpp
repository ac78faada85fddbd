//===- Patches.cpp - Shares out rows and channels together ----------------===//

#include "Conversion/CPUToVector/Patches.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::cpu;

void Patch::forEachRow(KernelBuilder &b, Dim begin, Dim end,
                       function_ref<void(Dim, Dim, Dim)> body) const {
  if (firstColumn.isKnownEqual(lastColumn))
    return b.loop(top + firstRow, top + endRow, 1,
                  [&](Dim row) { body(row, begin, end); });
  Dim first = top + firstRow, last = top + endRow;
  b.loop(choose(eq(end, firstColumn + 1), first, top),
         choose(eq(begin, lastColumn), last, top + height), 1, [&](Dim row) {
           body(row, max(begin, firstColumn + lt(row, first)),
                min(end, lastColumn + lt(row, last)));
         });
}

void cpu::forEachPatch(KernelBuilder &b, const Grid &grid, Dim bands,
                       function_ref<void(const Patch &)> body) {
  // Work is counted in vectors. A cell goes to the part that has its first.
  int64_t columns = grid.countColumns();
  Dim rows = max(grid.rows, 1);
  bands = columns == 1 || rows.isKnownEqual(1) ? 1 : min(bands, rows);
  auto [begin, end] = b.getShare(grid.count * grid.rows * grid.vectors);
  auto emitBand = [&](Dim band) {
    Dim start = rows * band / bands;
    Patch patch;
    patch.matrix = grid.count.isKnownEqual(1) ? 0 : band / bands;
    patch.top = bands.isKnownEqual(1) ? 0 : start - patch.matrix * rows;
    patch.height =
        bands.isKnownEqual(1) ? rows : rows * (band + 1) / bands - start;
    Dim perColumn = patch.height * grid.width, before = start * grid.vectors;
    auto findRow = [&](Dim at, Dim column) {
      return ceilDiv(at - column * perColumn,
                     min(grid.vectors - column * grid.width, grid.width));
    };
    Dim from = max(begin - before, 0),
        to = min(end - before, patch.height * grid.vectors);
    patch.firstColumn = columns == 1 ? 0 : from / perColumn;
    patch.lastColumn = columns == 1 ? 0 : (to - 1) / perColumn;
    patch.firstRow = findRow(from, patch.firstColumn);
    patch.endRow = findRow(to, patch.lastColumn);
    body(patch);
  };
  b.loop(((begin / grid.vectors + 1) * bands - 1) / rows,
         ceilDiv(ceilDiv(end, grid.vectors) * bands, rows), 1, emitBand);
}

void cpu::forEachRowOfVectors(
    KernelBuilder &b, ArrayRef<Dim> rows, const Epilogue &output, int64_t lanes,
    function_ref<void(ArrayRef<Dim>, Dim, Dim)> body) {
  // With fewer, shares would be uneven, and read mostly their neighbours' rows.
  constexpr int64_t kMinRowsPerThread = 2;
  // Two threads should not write to one cache line.
  Grid grid{1, getProduct(rows), llvm::divideCeilSigned(output.channels, lanes),
            llvm::divideCeilSigned(output.buffers[0].getLineSize(), lanes)};
  // Rows alone will do if they are many, or if all of them take little time.
  constexpr int64_t kManyRows = 56, kFewVectors = 1024;
  if (le(kManyRows, grid.rows).isKnownTrue() ||
      lt(getProduct(output.pixelSizes) * grid.vectors, kFewVectors)
          .isKnownTrue())
    return b.forEachTask(rows,
                         [&](ArrayRef<Dim> at) { body(at, 0, grid.vectors); });
  Dim threads = b.getThreads();
  Dim bands = choose(lt(grid.rows, threads * kMinRowsPerThread), 1,
                     choose(lt(1, threads), grid.rows, 1));
  forEachPatch(b, grid, bands, [&](const Patch &patch) {
    patch.forEachRow(b, [&](Dim row, Dim begin, Dim end) {
      body(locateTask(row, rows), begin * grid.width,
           min(end * grid.width, grid.vectors));
    });
  });
}

void cpu::forEachBlock(KernelBuilder &b, Dim begin, Dim end, int64_t channels,
                       int64_t width, function_ref<void(Dim, int64_t)> body) {
  int64_t whole = channels / width, rest = channels % width;
  if (whole > 0)
    b.loop(begin, rest ? min(end, whole) : end, 1,
           [&](Dim block) { body(block, width); });
  if (rest)
    b.branch(both(le(begin, whole), lt(whole, end)),
             [&] { body(whole, rest); });
}
