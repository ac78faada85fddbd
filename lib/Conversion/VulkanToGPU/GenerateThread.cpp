//===- GenerateThread.cpp - One thread's code -----------------------------===//

#include "Conversion/VulkanToGPU/GenerateThread.h"

#include "Conversion/VulkanToGPU/Reduction.h"
#include "Dialect/Vulkan/Transforms/Phases.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

/// Neighboring workgroups read the same part of the larger operand.
static BlockOrigin locateBlock(KernelBuilder &b, const Schedule &s) {
  auto [batches, down, across] = s.getBlockGrid();
  auto [batch, rest] =
      b.divide(b.keepWithin(b.workgroup, s.countWorkgroups()), down * across);
  bool goesDown = s.rows < s.columns;
  auto [slow, fast] = b.divide(rest, goesDown ? down : across);
  return {batch, (goesDown ? fast : slow) * s.getBlockRows(),
          (goesDown ? slow : fast) * s.getBlockColumns()};
}

/// Has `use` build what a thread does with each run of the result of `op`.
static void reduce(const Tile &tile, Elements &elements, linalg::GenericOp op,
                   Value scratch, RunUser use) {
  KernelBuilder &b = tile.b;
  const Schedule &s = tile.s;
  auto getStart = [&](const Run &run) {
    return llvm::map_to_vector(tile.locate(run), [&](const Position &at) {
      return elements.get(op.getDpsInits()[0], at);
    });
  };
  Operation *combiner = findCombiner(op);
  Steps steps(elements, op);
  auto reduceFrom = [&](const Sums &start) {
    return s.isStaged ? reduceStaged(tile, steps, start, scratch)
                      : reduceDirectly(tile, steps, start);
  };
  Sums sums;
  if (!s.joins()) {
    for (int64_t run = 0; run < s.countRuns(); ++run)
      sums.append(getStart(tile.getRun(run)));
    sums = reduceFrom(sums);
    for (int64_t run = 0, length = s.getRunLength(); run < s.countRuns(); ++run)
      use(tile.getRun(run), ArrayRef(sums).slice(run * length, length));
    return;
  }
  if (s.usesMatrices) {
    reduceInMatrices(tile, steps, scratch);
  } else {
    Value neutral =
        arith::ConstantOp::create(b, *arith::getNeutralElement(combiner));
    sums = reduceFrom(Sums(s.height * s.width, neutral));
  }
  joinShares(tile, combiner, sums, scratch,
             [&](const Run &run, ArrayRef<Value> totals) {
               Sums whole = getStart(run);
               for (auto [sum, total] : llvm::zip_equal(whole, totals))
                 sum = applyTo(b, combiner, {sum, total});
               use(run, whole);
             });
}

/// Gets neighbors that exist, and where they lie in the block's rows.
using Store = function_ref<void(const Position &row, const Position &column,
                                ArrayRef<Value>)>;

/// The last vector of a single row may reach past its end.
static void generateBlock(const Tile &tile, Elements &elements,
                          const Phase &phase, Value scratch, Store store) {
  KernelBuilder &b = tile.b;
  const Schedule &s = tile.s;
  linalg::GenericOp op = phase.reduction;
  int64_t stored = s.storesVectors() ? kLanes : 1;
  SmallVector<std::pair<Run, Sums>> finished;
  auto storeFinished = [&] {
    for (auto &[run, values] : finished)
      for (int64_t lane = 0; lane < std::ssize(values); lane += stored) {
        Position column = tile.origin.column + run.column + lane;
        Value exists = b.isWithin(tile.origin.row + run.row, s.rows);
        b.when(b.both(exists, b.isWithin(column, s.columns)), [&] {
          store(run.row, column, ArrayRef(values).slice(lane, stored));
        });
      }
    elements.reportChecks();
    finished.clear();
  };
  // Stores come last, since a driver moves no load ahead of one.
  auto finish = [&](const Run &run, ArrayRef<Value> sums) {
    Positions positions = tile.locate(run);
    for (auto [at, sum] : llvm::zip(positions, sums))
      elements.set(op.getResult(0), at, sum);
    finished.emplace_back(
        run, llvm::map_to_vector(positions, [&](const Position &at) {
          return elements.get(phase.tensor, at);
        }));
    if (s.joins())
      storeFinished();
  };

  // No thread may skip a barrier, so there a spare one repeats another's work.
  Value exists;
  if (s.countSharedElements() == 0) {
    Run first = tile.getRun(0);
    exists = b.isWithin(tile.origin.row + first.row, s.rows);
    exists = b.both(exists,
                    b.isWithin(tile.origin.column + first.column, s.columns));
  }
  b.when(exists, [&] {
    if (op)
      reduce(tile, elements, op, scratch, finish);
    for (int64_t run = 0; !op && run < s.countRuns(); ++run)
      finish(tile.getRun(run), {});
    storeFinished();
  });
}

static Value getScratch(KernelBuilder &b, const Phase &phase,
                        const Schedule &s) {
  if (s.countSharedElements() == 0)
    return nullptr;
  return b.getScratch(getElementTypeOrSelf(phase.reduction->getResult(0)),
                      s.countSharedElements(),
                      /*inVectors=*/s.getRunLength() == kLanes);
}

/// Computes all columns of the block's rows, into shared memory.
static void generateShared(KernelBuilder &b, Elements &elements, Phase phase,
                           const BlockOrigin &origin) {
  Schedule s = phase.share.getSchedule()->getValue();
  Value scratch = getScratch(b, phase, s);
  int64_t size = s.getBlockRows() * s.columns, blocks = s.getBlockGrid()[2];
  Value memory = b.allocateShared(getElementTypeOrSelf(phase.tensor),
                                  llvm::alignTo(size, kLanes),
                                  /*inVectors=*/s.storesVectors());
  b.repeat(blocks, {}, [&](const Position &block, ValueRange) {
    if (scratch && blocks > 1)
      b.barrier();
    Tile tile(b, s, {origin.batch, origin.row, block * s.getBlockColumns()});
    generateBlock(tile, elements, phase, scratch,
                  [&](const Position &row, const Position &column,
                      ArrayRef<Value> values) {
                    b.storeShared(memory, row * s.columns + column, values);
                  });
    return Sums();
  });
  b.barrier();
  elements.share(phase.share, memory);
}

/// Stores neighbors in the input of `op` where it puts them.
static void scatter(KernelBuilder &b, linalg::GenericOp op, Place place,
                    const Position &first, ArrayRef<Value> values) {
  auto getSizes = [](Value tensor) {
    return llvm::to_vector_of<Dim>(
        cast<ShapedType>(tensor.getType()).getShape());
  };
  AffineMap map = inversePermutation(op.getIndexingMapsArray()[0]);
  SmallVector<Dim> sizes = getSizes(op.getOperand(0));
  int64_t elements = getProduct(sizes).toStatic();
  bool keepsVectors =
      map.getDimPosition(sizes.size() - 1) == sizes.size() - 1 &&
      sizes.back().toStatic() % kLanes == 0;
  int64_t length = keepsVectors ? std::ssize(values) : 1;
  for (int64_t lane = 0; lane < std::ssize(values); lane += length) {
    Position at = first + lane;
    b.when(elements % kLanes ? b.isWithin(at, elements) : nullptr, [&] {
      b.store(place,
              b.locate(Layout::getDense(getSizes(op.getResult(0))),
                       b.apply(map, b.delinearize(at, sizes))),
              values.slice(lane, length));
    });
  }
}

void vulkan::generateThread(KernelBuilder &b, KernelOp kernel,
                            ArrayRef<Place> places) {
  Schedule s = kernel.getSchedule()->getValue();
  Elements elements(b, kernel, places);
  BlockOrigin origin = locateBlock(b, s);
  SmallVector<Phase> phases = getPhases(kernel);
  for (const Phase &phase : llvm::drop_end(phases))
    generateShared(b, elements, phase, origin);
  // A spare workgroup repeats the last one's work, but stores nothing.
  Value exists = b.isWithin(b.workgroup, s.countWorkgroups());
  generateBlock(
      Tile(b, s, origin), elements, phases.back(),
      getScratch(b, phases.back(), s),
      [&](const Position &row, const Position &column, ArrayRef<Value> values) {
        Place output = places[kernel.getInputs().size()];
        Position at =
            (origin.batch * s.rows + origin.row + row) * s.columns + column;
        b.when(exists, [&] {
          if (linalg::GenericOp op = phases.back().transposition)
            scatter(b, op, output, at, values);
          else
            b.store(output, at, values);
        });
      });
}
