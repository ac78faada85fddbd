//===- Staging.cpp - Multiplies through shared memory ---------------------===//

#include "Conversion/VulkanToGPU/Reduction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

namespace {
/// The factors of one side for one trip, as a matrix in shared memory.
struct Panel {
  int64_t rows, columns, stride, offset;
};

class StagedProduct {
public:
  StagedProduct(const Tile &tile, const Steps &steps, Value scratch);
  Sums run(const Sums &sums);

private:
  /// Calls `visit` for each vector of the panels that this thread copies.
  void forEachVector(function_ref<void(unsigned side, const Position &row,
                                       const Position &column, Value isOwn)>
                         visit);
  SmallVector<Value> fetch(const Position &trip);
  void publish(ValueRange fetched);
  Sums multiply(Sums sums);

  KernelBuilder &b;
  const Schedule &s;
  const Tile &tile;
  const Steps &steps;
  Value scratch;
  Product product;
  int64_t depth;
  std::array<Panel, 2> panels;
};
} // namespace

StagedProduct::StagedProduct(const Tile &tile, const Steps &steps,
                             Value scratch)
    : b(tile.b), s(tile.s), tile(tile), steps(steps), scratch(scratch),
      product(Product::match(steps.op).value()),
      depth(getDepth(steps.op).value()),
      panels{{{s.getBlockRows(), s.getRound(), s.getStagedStride(), 0},
              {s.getRound(), s.getBlockColumns(), s.getBlockColumns(),
               s.getBlockRows() * s.getStagedStride()}}} {}

void StagedProduct::forEachVector(
    function_ref<void(unsigned, const Position &, const Position &, Value)>
        visit) {
  for (auto [side, panel] : llvm::enumerate(panels)) {
    int64_t size = panel.rows * panel.columns;
    for (int64_t done = 0; done < size; done += s.getWorkgroupSize() * kLanes) {
      Position first = b.thread * kLanes + done;
      auto [row, column] = b.divide(b.keepWithin(first, size), panel.columns);
      visit(side, row, column, b.isWithin(first, size));
    }
  }
}

/// Steps past the last have factors of zero.
SmallVector<Value> StagedProduct::fetch(const Position &trip) {
  SmallVector<Value> fetched;
  linalg::GenericOp op = steps.op;
  forEachVector([&](unsigned side, const Position &row, const Position &first,
                    Value) {
    for (int64_t lane = 0; lane < kLanes; ++lane) {
      Position column = first + lane;
      Position step = trip * s.getRound() + (side == 0 ? column : row);
      Position at = side == 0 ? tile.locate(row, 0) : tile.locate(0, column);
      Value factor = product.widen(
          b, side,
          steps.elements.read(
              *op.getDpsInputOperand(side),
              steps.findIteration(b, at, b.keepWithin(step, depth))));
      if (Value exists = b.isWithin(step, depth))
        factor = arith::SelectOp::create(b, exists, factor,
                                         b.number(factor.getType(), 0));
      fetched.push_back(factor);
    }
  });
  return fetched;
}

void StagedProduct::publish(ValueRange fetched) {
  forEachVector([&](unsigned side, const Position &row, const Position &column,
                    Value isOwn) {
    const Panel &panel = panels[side];
    b.when(isOwn, [&] {
      b.storeShared(scratch, row * panel.stride + column + panel.offset,
                    llvm::to_vector(fetched.take_front(kLanes)));
    });
    fetched = fetched.drop_front(kLanes);
  });
}

Sums StagedProduct::multiply(Sums sums) {
  auto load = [&](const Panel &panel, const Position &row,
                  const Position &column) {
    return b.loadShared(scratch, sums.front().getType(),
                        row * panel.stride + column + panel.offset);
  };
  for (int64_t i = 0; i < s.steps; ++i) {
    Position step = (tile.split + i / kLanes * s.splits) * kLanes + i % kLanes;
    for (int64_t element = 0; element < std::ssize(sums); ++element) {
      Run run = tile.getRun(element / kLanes);
      Value lhs = load(panels[0], run.row, step);
      Value rhs = load(panels[1], step, run.column + element % kLanes);
      sums[element] = product.accumulate(b, sums[element], lhs, rhs);
    }
  }
  return sums;
}

/// Each trip begins to load the next one's factors before it multiplies.
Sums StagedProduct::run(const Sums &sums) {
  int64_t trips = llvm::divideCeil(depth, s.getRound());
  if (trips == 1) {
    publish(fetch(0));
    b.barrier();
    return multiply(sums);
  }
  Sums carries = sums;
  carries.append(fetch(0));
  carries = b.repeat(trips, carries, [&](const Position &trip, ValueRange in) {
    b.barrier();
    publish(in.drop_front(sums.size()));
    b.barrier();
    SmallVector<Value> fetched = fetch(b.confine(trip + 1, trips));
    Sums next = multiply(in.take_front(sums.size()));
    next.append(fetched);
    return next;
  });
  carries.resize(sums.size());
  return carries;
}

Sums vulkan::reduceStaged(const Tile &tile, const Steps &steps,
                          const Sums &sums, Value scratch) {
  return StagedProduct(tile, steps, scratch).run(sums);
}
