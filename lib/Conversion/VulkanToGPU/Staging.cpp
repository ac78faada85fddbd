//===- Staging.cpp - A product's factors in shared memory -----------------===//

#include "Conversion/VulkanToGPU/Staging.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

std::array<Panel, 2> vulkan::getPanels(const Schedule &s) {
  return {{{s.getBlockRows(), s.getRound(), s.getLeftStride(), 0},
           {s.getRound(), s.getBlockColumns(), s.getRightStride(),
            s.getBlockRows() * s.getLeftStride()}}};
}

namespace {
/// A vector of a panel that a thread copies.
struct Slot {
  unsigned side;
  Position row, column;
  /// Unless this holds or is null, it only repeats another thread's load.
  Value isOwn;
};
} // namespace

static SmallVector<Slot> findSlots(KernelBuilder &b, const Schedule &s) {
  SmallVector<Slot> slots;
  for (unsigned side : {0, 1}) {
    Panel panel = getPanels(s)[side];
    int64_t size = panel.rows * panel.columns, lanes = s.getStagedLanes();
    for (int64_t done = 0; done < size; done += s.getWorkgroupSize() * lanes) {
      Position first = b.thread * lanes + done;
      auto [row, column] = b.divide(b.keepWithin(first, size), panel.columns);
      slots.push_back({side, row, column, b.isWithin(first, size)});
    }
  }
  return slots;
}

/// Returns `kLanes` values for each slot. Steps past the last have zeros.
static SmallVector<Value> fetch(const Tile &tile, const Steps &steps,
                                ArrayRef<Slot> slots, const Position &trip) {
  KernelBuilder &b = tile.b;
  const Schedule &s = tile.s;
  linalg::GenericOp op = steps.op;
  Product product = Product::match(op).value();
  int64_t depth = getDepth(op).value();
  SmallVector<Value> fetched;
  for (const auto &[side, row, first, isOwn] : slots) {
    SmallVector<Value> factors;
    for (int64_t lane = 0; lane < s.getStagedLanes(); ++lane) {
      Position column = first + lane;
      Position step = trip * s.getRound() + (side == 0 ? column : row);
      Position at = side == 0 ? tile.locate(row, 0) : tile.locate(0, column);
      Value factor = steps.read(b, *op.getDpsInputOperand(side), at,
                                b.keepWithin(step, depth));
      if (Value exists = b.isWithin(step, depth))
        factor = arith::SelectOp::create(b, exists, factor,
                                         b.number(factor.getType(), 0));
      factors.push_back(s.usesMatrices ? factor
                                       : product.widen(b, side, factor));
    }
    fetched.append(s.usesMatrices ? b.pack(factors) : factors);
  }
  return fetched;
}

/// Each trip begins to load the next one's factors before it multiplies.
Sums vulkan::stage(const Tile &tile, const Steps &steps, const Sums &sums,
                   Value scratch, function_ref<Sums(Sums)> multiply) {
  KernelBuilder &b = tile.b;
  const Schedule &s = tile.s;
  SmallVector<Slot> slots = findSlots(b, s);
  auto publish = [&](ValueRange fetched) {
    for (const Slot &slot : slots) {
      Position at = getPanels(s)[slot.side].locate(slot.row, slot.column);
      b.when(slot.isOwn, [&] {
        b.storeShared(scratch, b.divide(at, s.getStagedLanes()).first * kLanes,
                      llvm::to_vector(fetched.take_front(kLanes)));
      });
      fetched = fetched.drop_front(kLanes);
    }
    b.barrier();
  };
  int64_t trips = llvm::divideCeil(getDepth(steps.op).value(), s.getRound());
  publish(fetch(tile, steps, slots, 0));
  return b.repeat(trips, sums, [&](const Position &trip, ValueRange in) {
    SmallVector<Value> fetched;
    if (trips > 1)
      fetched = fetch(tile, steps, slots, b.confine(trip + 1, trips));
    Sums next = multiply(in);
    if (trips > 1 || s.joins())
      b.barrier();
    if (trips > 1)
      publish(fetched);
    return next;
  });
}

Sums vulkan::reduceStaged(const Tile &tile, const Steps &steps,
                          const Sums &start, Value scratch) {
  KernelBuilder &b = tile.b;
  const Schedule &s = tile.s;
  Product product = Product::match(steps.op).value();
  Type type = start.front().getType();
  std::array<Panel, 2> panels = getPanels(s);
  return stage(tile, steps, start, scratch, [&](Sums sums) {
    for (int64_t i = 0; i < s.steps; ++i) {
      Position step =
          (tile.split + i / kLanes * s.splits) * kLanes + i % kLanes;
      for (int64_t at = 0; at < std::ssize(sums); ++at) {
        Run run = tile.getRun(at / kLanes);
        Value lhs =
            b.loadShared(scratch, type, panels[0].locate(run.row, step));
        Value rhs = b.loadShared(
            scratch, type, panels[1].locate(step, run.column + at % kLanes));
        sums[at] = product.accumulate(b, sums[at], lhs, rhs);
      }
    }
    return sums;
  });
}
