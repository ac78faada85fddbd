//===- Join.cpp - Adds up the shares of a tile's threads ------------------===//

#include "Conversion/VulkanToGPU/Reduction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

/// For a workgroup that shares one run. It is not known how many threads a
/// subgroup has, or which, but any of them may stand for it.
static void joinBySubgroups(const Tile &tile, Operation *combiner,
                            const Sums &shares, Value scratch, RunUser use) {
  KernelBuilder &b = tile.b;
  const Schedule &s = tile.s;
  int64_t length = s.getRunLength();
  Sums totals = llvm::map_to_vector(shares, [&](Value share) -> Value {
    return gpu::SubgroupReduceOp::create(b, share, gpu::AllReduceOperation::ADD,
                                         /*uniform=*/false);
  });
  Position own =
      b.declareIndex(gpu::SubgroupIdOp::create(b, nullptr), s.splits);
  b.when(spirv::GroupNonUniformElectOp::create(b, spirv::Scope::Subgroup),
         [&] { b.storeShared(scratch, own * length, totals); });
  b.barrier();
  b.when(b.isWithin(tile.split, 1), [&] {
    Type type = shares.front().getType();
    Dim subgroups =
        b.confineSize(gpu::NumSubgroupsOp::create(b, nullptr), s.splits);
    auto add = [&](const Position &subgroup, Sums sums) {
      for (int64_t lane = 0; lane < length; ++lane)
        sums[lane] =
            applyTo(b, combiner,
                    {sums[lane],
                     b.loadShared(scratch, type, subgroup * length + lane)});
      return sums;
    };
    use(tile.getRun(0),
        b.repeat(subgroups, Sums(length, b.number(type, 0)), add));
  });
}

/// A subgroup's maximum may ignore a NaN, so this is only for sums. Some
/// drivers lose a subgroup that is not full.
static bool canJoinBySubgroups(const Tile &tile, Operation *combiner) {
  const Schedule &s = tile.s;
  return tile.b.device.hasSubgroupArithmetic && !s.usesMatrices &&
         s.getWorkgroupSize() == s.splits && llvm::isPowerOf2_64(s.splits) &&
         s.splits >= std::max<int64_t>(tile.b.device.subgroupSize, 32) &&
         s.countRuns() == 1 && isa<arith::AddFOp, arith::AddIOp>(combiner) &&
         combiner->getResult(0).getType().getIntOrFloatBitWidth() == 32;
}

void vulkan::joinShares(const Tile &tile, Operation *combiner,
                        const Sums &shares, Value scratch, RunUser use) {
  constexpr int64_t kMaxUnrolledTerms = 32;
  if (canJoinBySubgroups(tile, combiner))
    return joinBySubgroups(tile, combiner, shares, scratch, use);
  KernelBuilder &b = tile.b;
  const Schedule &s = tile.s;
  Type type = combiner->getResult(0).getType();
  int64_t length = s.getRunLength(), runs = s.countRuns();
  Position number = tile.down * s.blockWidth + tile.across;
  auto locate = [&](const Position &run, const Position &split) {
    if (s.usesMatrices)
      return locateMatrixSum(s, tile.getRun(run), split);
    Position thread = s.splitsAreNeighbors
                          ? number * s.splits + split
                          : split * (s.blockHeight * s.blockWidth) + number;
    return (run * s.getJoinStride() + thread) * length;
  };
  // Combines `terms` of the shares of a run, which lie `distance` apart.
  auto gather = [&](const Position &run, const Position &first, int64_t terms,
                    int64_t distance) {
    auto take = [&](const Position &term, Sums sums) {
      Position at = locate(run, first + term * distance);
      sums.resize(length);
      for (auto [lane, sum] : llvm::enumerate(sums)) {
        Value share =
            b.loadShared(scratch, type, at + static_cast<int64_t>(lane));
        sum = sum ? applyTo(b, combiner, {sum, share}) : share;
      }
      return sums;
    };
    Sums sums = take(0, {});
    if (terms > kMaxUnrolledTerms)
      return b.repeat(terms - 1, sums, [&](const Position &term, Sums in) {
        return take(term + 1, std::move(in));
      });
    for (int64_t term = 1; term < terms; ++term)
      sums = take(term, sums);
    return sums;
  };

  for (int64_t run = 0; run * length < std::ssize(shares); ++run)
    b.storeShared(scratch, locate(run, tile.split),
                  ArrayRef(shares).slice(run * length, length));
  b.barrier();
  int64_t left = s.splits;
  if (int64_t groups = s.countJoinGroups(); groups > 1) {
    b.when(b.isWithin(tile.split, groups * runs), [&] {
      auto [group, run] = b.divide(tile.split, runs);
      b.storeShared(scratch, locate(run, group),
                    gather(run, group, s.splits / groups, groups));
    });
    b.barrier();
    left = groups;
  }
  b.repeat(llvm::divideCeil(runs, s.splits), {},
           [&](const Position &turn, ValueRange) {
             Position run = turn * s.splits + tile.split;
             b.when(b.isWithin(run, runs), [&] {
               run = b.keepWithin(run, runs);
               use(tile.getRun(run), gather(run, 0, left, 1));
             });
             return Sums();
           });
}
