//===- Fusion.cpp - Which ops make up each kernel -------------------------===//
//
// A kernel asks for the elements of its output, and each op in it asks in turn
// for those of its operands. So the ops are visited last first: by then it is
// known who asks for an op's elements, and how often.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Vulkan/Transforms/Fusion.h"

#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Dialect/Vulkan/Transforms/Reads.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

/// An epilogue is repeated for each element of a tile, so it must stay short.
static constexpr int64_t kMaxOpsWithReduction = 96;
/// Bounds the depth to which generating an element recurses.
static constexpr int64_t kMaxOps = 1536;

namespace {

/// One way in which a kernel asks for the elements of a tensor.
struct Demand {
  size_t kernel;
  /// Equal for demands that ask for the same element at the same time. 0 is in
  /// step with the kernel's output.
  size_t pattern = 0;
  /// Whether it may ask for an element several times, and for one never.
  bool repeats = false, skips = false;
  /// Whether it asks before the reduction, if any, has ended.
  bool isEarly = false;

  bool operator==(const Demand &) const = default;
};

struct Kernel {
  Fusion fusion;
  int64_t size = 0;
  bool hasReduction = false;
};

class Planner {
public:
  FailureOr<SmallVector<Fusion, 0>> run(func::FuncOp part);

private:
  bool canJoin(Operation *op, ArrayRef<Demand> demands) const;
  void join(Operation *op, const Demand &demand);
  void askForOperands(linalg::GenericOp op, const Demand &demand);
  void ask(Value value, const Demand &demand);
  /// Returns `demand` after one more step, which `key` stands for.
  Demand follow(Demand demand, const void *key, const void *detail = nullptr);

  SmallVector<Kernel, 0> kernels;
  DenseMap<Value, SmallVector<Demand>> demands;
  DenseMap<std::tuple<size_t, const void *, const void *>, size_t> patterns;
};

} // namespace

/// Returns true if computing an element of `op` costs about as much as loading
/// it, or saves memory traffic.
static bool isCheap(Operation *op) {
  constexpr int64_t kMaxCheapOps = 5;
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
    return insert.getDest().getDefiningOp<linalg::FillOp>();
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return true;
  if (isReduction(op) || hasCheck(op) || countScalarOps(op) > kMaxCheapOps)
    return false;
  auto getBits = [](Value tensor) {
    auto type = cast<ShapedType>(tensor.getType());
    return type.getNumElements() * type.getElementTypeBitWidth();
  };
  // It only widens or broadcasts.
  SmallVector<Read> reads = getReads(generic);
  return reads.empty() ||
         (reads.size() == 1 &&
          getBits(reads[0].tensor) < getBits(generic.getResult(0)));
}

bool Planner::canJoin(Operation *op, ArrayRef<Demand> demands) const {
  if (demands.empty())
    return false;
  if (isCheap(op))
    return true;
  const Demand &demand = demands.front();
  const Kernel &kernel = kernels[demand.kernel];
  if (demands.size() > 1 || demand.repeats ||
      (hasCheck(op) && (demand.skips || demand.isEarly)) ||
      (isReduction(op) && (kernel.hasReduction || demand.pattern != 0)))
    return false;
  return kernel.size + countScalarOps(op) <=
         (kernel.hasReduction || isReduction(op) ? kMaxOpsWithReduction
                                                 : kMaxOps);
}

Demand Planner::follow(Demand demand, const void *key, const void *detail) {
  demand.pattern =
      patterns.try_emplace({demand.pattern, key, detail}, patterns.size() + 1)
          .first->second;
  return demand;
}

void Planner::ask(Value value, const Demand &demand) {
  if (!llvm::is_contained(demands[value], demand))
    demands[value].push_back(demand);
}

void Planner::askForOperands(linalg::GenericOp op, const Demand &demand) {
  SmallVector<int64_t> loops = op.getStaticLoopRanges();
  Demand inside = demand;
  if (isReduction(op)) {
    inside.isEarly = true;
    ask(op.getDpsInits()[0], follow(inside, op.getBody()));
    inside = follow(inside, op);
  }
  for (const Read &read : getReads(op)) {
    if (isInOrder(read, loops)) {
      ask(read.tensor, inside);
      continue;
    }
    Demand next = follow(inside, op, read.map.getAsOpaquePointer());
    next.repeats |= !isPermutation(read, loops);
    next.skips |= !coversAll(read, loops);
    ask(read.tensor, next);
  }
  visitUsedValuesDefinedAbove(op.getRegion(), [&](OpOperand *use) {
    if (!isa<TensorType>(use->get().getType()))
      ask(use->get(), {demand.kernel});
  });
}

void Planner::join(Operation *op, const Demand &demand) {
  Kernel &kernel = kernels[demand.kernel];
  if (kernel.fusion.ops.empty() || kernel.fusion.ops.back() != op) {
    kernel.fusion.ops.push_back(op);
    kernel.size += countScalarOps(op);
    kernel.hasReduction |= isReduction(op);
  }
  Demand some = follow(demand, op);
  some.skips = true;
  Demand any = some;
  any.repeats = true;
  for (Value operand : op->getOperands())
    if (!isa<TensorType>(operand.getType()))
      ask(operand, {demand.kernel});
  // For a last transposition, the kernel can store out of order instead.
  if (isReshape(op) || (kernel.fusion.ops.size() == 1 && canScatter(op))) {
    ask(op->getOperand(0), demand);
  } else if (auto generic = dyn_cast<linalg::GenericOp>(op)) {
    askForOperands(generic, demand);
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    ask(slice.getSource(), some);
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    ask(insert.getSource(), any);
    ask(insert.getDest(), some);
  } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    ask(extract.getTensor(), any);
  } else if (auto words = dyn_cast<WordsOp>(op)) {
    ask(words.getBytes(), any);
  }
}

/// Returns true for the ops that a kernel knows how to take elements from.
static bool isSupported(Operation *op) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    return generic.getNumResults() == 1 && !generic.hasDynamicShape() &&
           llvm::none_of(*generic.getBody(), [](Operation &inner) {
             return inner.getNumRegions();
           });
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op))
    return slice.getSizes().empty() && slice.getStrides().empty();
  return isReshape(op) ||
         isa<linalg::FillOp, tensor::EmptyOp, arith::ConstantOp, WordsOp>(op) ||
         (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
          op->getResult(0).getType().isIntOrIndexOrFloat());
}

FailureOr<SmallVector<Fusion, 0>> Planner::run(func::FuncOp part) {
  Block &body = part.front();
  DenseSet<Value> returned;
  for (Value result : body.back().getOperands())
    returned.insert(skipReshapes(result));
  auto load = [&](Value tensor) {
    for (const Demand &demand : demands.lookup(tensor))
      kernels[demand.kernel].fusion.inputs.insert(tensor);
  };

  for (Operation &op : llvm::reverse(body.without_terminator())) {
    bool isNeeded =
        hasCheck(&op) || !isMemoryEffectFree(&op) ||
        llvm::any_of(op.getResults(), [&](Value result) {
          return demands.contains(result) || returned.contains(result);
        });
    if (!isNeeded)
      continue;
    if (!isSupported(&op))
      return emitError(op.getLoc(), "no GPU kernel can be generated for '")
             << op.getName() << "'";
    Value result = op.getResult(0);
    SmallVector<Demand> asked = demands.lookup(result);
    if (getWeights(result)) {
      load(result);
    } else if (!returned.contains(result) && canJoin(&op, asked)) {
      for (const Demand &demand : asked)
        join(&op, demand);
    } else {
      load(result);
      kernels.emplace_back();
      join(&op, {kernels.size() - 1});
    }
  }
  llvm::for_each(body.getArguments(), load);

  SmallVector<Fusion, 0> fusions;
  for (Kernel &kernel : llvm::reverse(kernels)) {
    std::ranges::reverse(kernel.fusion.ops);
    fusions.push_back(std::move(kernel.fusion));
  }
  return fusions;
}

FailureOr<SmallVector<Fusion, 0>> vulkan::fuse(func::FuncOp part) {
  return Planner().run(part);
}
