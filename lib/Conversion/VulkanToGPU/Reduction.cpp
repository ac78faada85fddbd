//===- Reduction.cpp - A thread's tile of a reduction ---------------------===//
//
// Convolutions, products, pools and plain reductions all come from here. The
// body is repeated for each element of the tile and each step of a trip; since
// no element of an operand is built twice, that is what shares the loads.
//
//===----------------------------------------------------------------------===//

#include "Conversion/VulkanToGPU/Reduction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

Steps::Steps(Elements &elements, linalg::GenericOp op)
    : elements(elements), op(op) {
  op.getReductionDims(loops);
  Shape all = elements.getLayouts().getLoopSizes(op);
  for (unsigned loop : loops)
    sizes.push_back(all[loop]);
}

Positions Steps::findIteration(KernelBuilder &b, const Position &at,
                               const Position &step) const {
  Positions iteration = elements.findIteration(op, at);
  for (auto [loop, index] : llvm::zip_equal(loops, b.delinearize(step, sizes)))
    iteration[loop] = index;
  return iteration;
}

/// A filter's element is found without dividing the step.
Value Steps::read(KernelBuilder &b, OpOperand &input, const Position &at,
                  const Position &step) const {
  if (!elements.getLayouts().areOneLoop(input, loops, sizes))
    return elements.read(input, findIteration(b, at, step));
  Positions iteration = elements.findIteration(op, at);
  iteration[loops.back()] = step;
  return elements.read(input, iteration);
}

namespace {
class TileReducer {
public:
  TileReducer(const Tile &tile, const Steps &steps);
  Sums run(const Sums &sums);

private:
  Sums takeSteps(const Position &first, int64_t count, Sums sums);
  Sums takeRound(const Position &first, int64_t count, Sums sums);
  Sums takeRounds(const Position &first, int64_t trips, const Sums &sums);
  Sums takeRoundsInBlocks(int64_t trips, const Sums &sums);
  Sums takeOneByOne(ArrayRef<Dim> nest, const Position &outer,
                    const Sums &sums);

  KernelBuilder &b;
  const Schedule &s;
  const Tile &tile;
  const Steps &steps;
  linalg::GenericOp op;
  Positions positions;
};
} // namespace

TileReducer::TileReducer(const Tile &tile, const Steps &steps)
    : b(tile.b), s(tile.s), tile(tile), steps(steps), op(steps.op) {
  for (int64_t run = 0; run < s.countRuns(); ++run)
    positions.append(tile.locate(tile.getRun(run)));
}

Sums TileReducer::takeSteps(const Position &first, int64_t count, Sums sums) {
  for (int64_t i = 0; i < count; ++i)
    for (auto [at, sum] : llvm::zip_equal(positions, sums)) {
      Positions loops = steps.findIteration(b, at, first + i);
      sum = steps.elements.evaluate(op, loops, [&](OpOperand &operand) {
        return op.isDpsInit(&operand) ? sum
                                      : steps.read(b, operand, at, first + i);
      });
    }
  return sums;
}

/// Shares `count` steps out. The threads take turns, a vector of steps each.
Sums TileReducer::takeRound(const Position &first, int64_t count, Sums sums) {
  int64_t length = s.steps % kLanes == 0 && count % kLanes == 0 ? kLanes : 1;
  for (int64_t done = 0; done < count; done += length * s.splits) {
    Position own = tile.split * length + done;
    Sums next = takeSteps(first + b.keepWithin(own, count), length, sums);
    if (Value exists = b.isWithin(own, count))
      for (auto [sum, before] : llvm::zip_equal(next, sums))
        sum = arith::SelectOp::create(b, exists, sum, before);
    sums = next;
  }
  return sums;
}

Sums TileReducer::takeRounds(const Position &first, int64_t trips,
                             const Sums &sums) {
  return b.repeat(trips, sums, [&](const Position &trip, ValueRange in) {
    return takeRound(first + trip * s.getRound(), s.getRound(), in);
  });
}

/// Each block has a sum of its own, since a float that has grown large would
/// lose its terms.
Sums TileReducer::takeRoundsInBlocks(int64_t trips, const Sums &sums) {
  constexpr int64_t kBlockSteps = 512;
  Operation *combiner = findCombiner(op);
  Sums neutral(sums.size(), arith::ConstantOp::create(
                                b, *arith::getNeutralElement(combiner)));
  int64_t blockTrips = std::max<int64_t>(kBlockSteps / s.steps, 2);
  int64_t blocks = trips / blockTrips, block = blockTrips * s.getRound();
  Sums rest = takeRounds(blocks * block, trips % blockTrips, sums);
  return b.repeat(blocks, rest, [&](const Position &number, Sums totals) {
    for (auto [total, part] : llvm::zip_equal(
             totals, takeRounds(number * block, blockTrips, neutral)))
      total = applyTo(b, combiner, {total, part});
    return totals;
  });
}

/// For loops whose lengths are known only at run time.
Sums TileReducer::takeOneByOne(ArrayRef<Dim> nest, const Position &outer,
                               const Sums &sums) {
  if (nest.empty())
    return takeSteps(outer, 1, sums);
  return b.repeat(nest[0], sums, [&](const Position &trip, ValueRange in) {
    return takeOneByOne(nest.drop_front(),
                        b.multiply(outer, b.toPosition(nest[0])) + trip, in);
  });
}

Sums TileReducer::run(const Sums &sums) {
  std::optional<int64_t> depth = getProduct(steps.sizes).getConstant();
  if (!depth)
    return takeOneByOne(steps.sizes, 0, sums);
  int64_t round = s.getRound(), trips = *depth / round;
  // Like terms all round the same way, so a plain sum must be shorter.
  int64_t longest = Product::match(op) ? 1 << 14 : 1 << 10;
  bool isLong = isa_and_present<arith::AddFOp>(findCombiner(op)) &&
                trips * s.steps > longest;
  if (isLong || *depth % round != 0) {
    Sums most =
        isLong ? takeRoundsInBlocks(trips, sums) : takeRounds(0, trips, sums);
    return takeRound(trips * round, *depth % round, most);
  }
  // Two loops, so that a window's bounds are found outside that over channels.
  int64_t inner = 1;
  for (size_t loop = steps.sizes.size(); inner % round != 0;)
    inner *= steps.sizes[--loop].toStatic();
  if (inner == 1 || *depth == 0)
    return takeRounds(0, trips, sums);
  return b.repeat(*depth / inner, sums,
                  [&](const Position &trip, ValueRange in) {
                    return takeRounds(trip * inner, inner / round, in);
                  });
}

Sums vulkan::reduceDirectly(const Tile &tile, const Steps &steps,
                            const Sums &sums) {
  return TileReducer(tile, steps).run(sums);
}
