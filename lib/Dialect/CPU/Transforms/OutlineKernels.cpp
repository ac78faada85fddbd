//===- OutlineKernels.cpp - Separates kernels from host code --------------===//

#include "Dialect/CPU/IR/CPU.h"
#include "Dialect/CPU/Transforms/Passes.h"
#include "Dialect/Exec/IR/Exec.h"
#include "Dialect/Graph/Utils/IndexBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::xlakit::cpu {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "Dialect/CPU/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::cpu

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::cpu;

static Shape getSizes(IndexBuilder &b, Value buffer) {
  return b.toDims(memref::getMixedSizes(b, b.getLoc(), buffer));
}

static Dim countIterations(linalg::LinalgOp op) {
  return getProduct(
      llvm::map_to_vector(op.getStaticLoopRanges(), Dim::fromStatic));
}

static int64_t countEnclosingLoops(Operation *op) {
  int64_t loops = 0;
  while ((op = op->getParentOfType<LoopLikeOpInterface>()))
    ++loops;
  return loops;
}

/// Leaves only the body of a nest that runs once.
static void dropLoops(linalg::LinalgOp op) {
  if (op.getNumLoops() == 0 || !countIterations(op).isKnownEqual(1))
    return;
  IRRewriter b(op);
  FailureOr<linalg::LinalgLoops> loops = linalg::linalgOpToLoops(b, op);
  if (failed(loops))
    return;
  b.eraseOp(op);
  for (Operation *loop : *loops)
    std::ignore = cast<scf::ForOp>(loop).promoteIfSingleIteration(b);
}

/// Returns the fill that gives all results of the reduction `op` their first
/// value, if nothing with an effect lies between the two. They share a kernel.
static linalg::FillOp findFill(Operation *op) {
  auto nest = dyn_cast<linalg::LinalgOp>(op);
  if (!nest || nest.getNumReductionLoops() == 0 || nest.getNumDpsInits() != 1 ||
      !nest.getIndexingMapsArray().back().isProjectedPermutation())
    return nullptr;
  do
    op = op->getPrevNode();
  while (op && (isMemoryEffectFree(op) || isa<memref::AllocOp>(op)));
  auto fill = dyn_cast_if_present<linalg::FillOp>(op);
  Value output = nest.getDpsInits()[0];
  return fill && fill.output() == output &&
                 fill.value().getType() == getElementTypeOrSelf(output) &&
                 !llvm::is_contained(nest.getDpsInputs(), output)
             ? fill
             : nullptr;
}

/// Returns the ops of `function` that become kernels, in order.
static SmallVector<Operation *> findKernels(func::FuncOp function) {
  // Up to this many iterations, a call costs more than the loop. But LLVM takes
  // quadratic time in the loops of a function, so only the hottest may stay.
  constexpr int64_t kMaxIterations = 16;
  constexpr size_t kMaxLoops = 128;
  SmallVector<Operation *> ops, small;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto nest = dyn_cast<linalg::LinalgOp>(op);
    if (!isa<KernelOp, ChainOp>(op) && (!nest || nest.getNumLoops() == 0))
      return WalkResult::advance();
    ops.push_back(op);
    if (nest && le(countIterations(nest), kMaxIterations).isKnownTrue())
      small.push_back(op);
    return WalkResult::skip();
  });
  llvm::stable_sort(small, [](Operation *a, Operation *b) {
    return countEnclosingLoops(a) > countEnclosingLoops(b);
  });
  DenseSet<Operation *> staying(llvm::from_range,
                                ArrayRef(small).take_front(kMaxLoops));
  for (Operation *op : ops)
    if (linalg::FillOp fill = findFill(op); fill && !staying.contains(op))
      staying.insert(fill);
  llvm::erase_if(ops, [&](Operation *op) { return staying.contains(op); });
  return ops;
}

static Dim countFlops(IndexBuilder &b, Operation *op) {
  if (auto chain = dyn_cast<ChainOp>(op)) {
    Dim flops = 0;
    for (KernelOp layer : chain.getOps<KernelOp>())
      flops = flops + countFlops(b, layer);
    return flops;
  }
  if (auto kernel = dyn_cast<KernelOp>(op))
    return getProduct(getSizes(b, kernel.getOutput())) *
           (2 * kernel.getDepth());
  auto nest = cast<linalg::LinalgOp>(op);
  Dim flops = std::ssize(nest.getBlock()->getOperations()) - 1;
  for (Range range : nest.createLoopRanges(b, b.getLoc()))
    flops = flops * b.toDim(range.size);
  return flops;
}

static Dim countBytes(IndexBuilder &b, ValueRange operands) {
  Dim bytes = 0;
  for (Value operand : operands)
    if (auto type = dyn_cast<MemRefType>(operand.getType()))
      bytes = bytes + getProduct(getSizes(b, operand)) *
                          (type.getElementTypeBitWidth() / 8);
  return bytes;
}

/// Each part of a chain repeats a few rows of its neighbour's. Returns the
/// number of parts up to which that costs little.
static int64_t limitParts(IndexBuilder &b, Operation *op) {
  constexpr int64_t kWorkPerRepeat = 16;
  auto chain = dyn_cast<ChainOp>(op);
  if (!chain)
    return INT64_MAX;
  int64_t total = 0, repeated = 0, overlap = 0;
  auto layers = llvm::to_vector(chain.getOps<KernelOp>());
  for (KernelOp layer : llvm::reverse(layers)) {
    Shape sizes = getSizes(b, layer.getOutput());
    Dim flops = countFlops(b, layer);
    total += flops.toStatic();
    repeated += (flops / (sizes[0] * sizes[1]) * overlap).toStatic();
    overlap = getRowWindow(layer).value_or(kSameRow).getOverlap(overlap);
  }
  return repeated > 0 ? std::max<int64_t>(total / repeated / kWorkPerRepeat, 2)
                      : INT64_MAX;
}

static StringRef getKind(Operation *op) {
  auto nest = dyn_cast<linalg::LinalgOp>(op);
  if (!nest)
    return op->getName().stripDialect();
  if (nest.getNumReductionLoops() > 0)
    return "reduction";
  if (isa<linalg::FillOp>(op))
    return "fill";
  return llvm::hasSingleElement(*nest.getBlock()) ? "copy" : "elementwise";
}

namespace {
class Outliner {
public:
  Outliner(ModuleOp module, bool serial) : symbols(module), serial(serial) {}

  void outline(Operation *op);

private:
  func::FuncOp keepOrReuse(func::FuncOp kernel, StringRef kind);

  SymbolTable symbols;
  bool serial;
  DenseMap<Type, SmallVector<func::FuncOp>> kernelsByType;
  int64_t kernelCount = 0;
};
} // namespace

func::FuncOp Outliner::keepOrReuse(func::FuncOp kernel, StringRef kind) {
  SmallVector<func::FuncOp> &candidates =
      kernelsByType[kernel.getFunctionType()];
  for (func::FuncOp earlier : candidates) {
    if (OperationEquivalence::isRegionEquivalentTo(
            &earlier.getBody(), &kernel.getBody(),
            OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return earlier;
    }
  }
  kernel.setName((kind + "_" + Twine(kernelCount++)).str());
  kernel.setPrivate();
  symbols.insert(kernel);
  return candidates.emplace_back(kernel);
}

void Outliner::outline(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  linalg::FillOp fill = findFill(op);
  if (fill)
    used.insert(fill.value());
  SmallVector<Value> arguments, constants;
  for (Value value : used)
    (value.getDefiningOp<arith::ConstantOp>() ? constants : arguments)
        .push_back(value);

  IndexBuilder b(op);
  SmallVector<Type> types(ValueRange(arguments).getTypes());
  types.append(2, b.getIndexType());
  auto kernel =
      func::FuncOp::create(op->getLoc(), "", b.getFunctionType(types, {}));
  auto inside = OpBuilder::atBlockBegin(kernel.addEntryBlock());
  IRMapping mapping;
  mapping.map(arguments, kernel.getArguments());
  for (Value constant : constants)
    inside.clone(*constant.getDefiningOp(), mapping);
  if (fill) {
    inside.clone(*fill, mapping);
    fill.erase();
  }
  inside.clone(*op, mapping);
  func::ReturnOp::create(inside, op->getLoc());

  Value flops = b.toIndex(countFlops(b, op)),
        bytes = b.toIndex(countBytes(b, arguments));
  exec::DispatchOp::create(b, keepOrReuse(kernel, getKind(op)).getName(),
                           getKind(op), serial ? 1 : limitParts(b, op), flops,
                           bytes, arguments);
  op->erase();
}

namespace {
struct OutlineKernelsPass
    : cpu::impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    getOperation().walk(dropLoops);
    SmallVector<Operation *> ops;
    for (auto function : getOperation().getOps<func::FuncOp>())
      ops.append(findKernels(function));
    Outliner outliner(getOperation(), serial);
    for (Operation *op : ops)
      outliner.outline(op);
  }
};
} // namespace
