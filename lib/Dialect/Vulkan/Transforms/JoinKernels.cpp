//===- JoinKernels.cpp - Passes rows on through shared memory -------------===//

#include "Dialect/Vulkan/Transforms/Passes.h"
#include "Dialect/Vulkan/Transforms/Reads.h"
#include "Dialect/Vulkan/Transforms/Schedules.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

#include <numeric>

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_JOINKERNELSPASS
#include "Dialect/Vulkan/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

/// Returns into how many pieces both the result of `op` and what it reads can
/// be cut, so that each piece reads only its own.
static int64_t countAlignedRows(linalg::GenericOp op, const Read &read) {
  if (!read.map || op.hasDynamicShape())
    return 1;
  SmallVector<int64_t> loops = op.getStaticLoopRanges();
  auto getDims = [&](Value tensor, AffineMap map) {
    SmallVector<std::pair<AffineExpr, int64_t>> dims;
    for (auto [index, size] :
         llvm::zip_equal(dropUnitLoops(map, loops).getResults(),
                         cast<ShapedType>(tensor.getType()).getShape()))
      if (size != 1)
        dims.emplace_back(index, size);
    return dims;
  };
  int64_t rows = 1;
  for (auto [written, wanted] :
       llvm::zip(getDims(op.getResult(0), op.getIndexingMapsArray().back()),
                 getDims(read.tensor, read.map))) {
    if (written != wanted)
      break;
    rows *= written.second;
  }
  return rows;
}

/// The same for all the ways from the output of `kernel` to `input`.
static int64_t countAlignedRows(KernelOp kernel, BlockArgument input) {
  DenseMap<Value, int64_t> rows;
  auto limit = [&](Value value, int64_t count) {
    rows[value] = std::gcd(rows[value], count);
  };
  Value output = getPhases(kernel).back().tensor;
  limit(output, cast<ShapedType>(output.getType()).getNumElements());
  for (Operation &op : llvm::reverse(kernel.getBody()->without_terminator())) {
    int64_t own = rows.lookup(op.getResult(0));
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (own == 0)
      continue;
    if (!generic) {
      for (Value operand : op.getOperands())
        limit(operand, isReshape(&op) || isa<ShareOp, WordsOp>(op) ? own : 1);
      continue;
    }
    SmallVector<Read> reads = getReads(generic);
    reads.push_back(
        {generic.getDpsInits()[0], generic.getIndexingMapsArray().back()});
    for (const Read &read : reads)
      limit(read.tensor, std::gcd(own, countAlignedRows(generic, read)));
    visitUsedValuesDefinedAbove(generic.getRegion(), [&](OpOperand *use) {
      if (!isa<TensorType>(use->get().getType()))
        limit(use->get(), 1);
    });
  }
  return rows.lookup(input);
}

/// Returns the kernel whose output only this input of a kernel reads, or null.
static KernelOp findOwnProducer(OpOperand &input) {
  Value buffer = input.get();
  if (!buffer.getDefiningOp<memref::AllocOp>() || !buffer.hasNUses(2))
    return nullptr;
  for (Operation *user : buffer.getUsers())
    if (auto kernel = dyn_cast<KernelOp>(user);
        kernel && kernel.getOutput() == buffer)
      return kernel;
  return nullptr;
}

/// Returns a new kernel that does the work of `producer`, and then of the
/// kernel that has its output as `argument`.
static KernelOp join(KernelOp producer, BlockArgument argument, int64_t rows) {
  auto consumer = cast<KernelOp>(argument.getOwner()->getParentOp());
  ImplicitLocOpBuilder b(FusedLoc::get(consumer.getContext(),
                                       {producer.getLoc(), consumer.getLoc()}),
                         consumer);
  auto joined = KernelOp::create(b, ValueRange(), consumer.getOutput(),
                                 producer.getStatus() ? producer.getStatus()
                                                      : consumer.getStatus(),
                                 ScheduleAttr());
  Block *body = b.createBlock(&joined.getRegion());
  IRMapping mapping;
  DenseMap<std::pair<Value, Type>, Value> arguments;
  auto append = [&](KernelOp kernel) {
    for (auto [buffer, tensor] : llvm::zip_equal(
             kernel.getInputs(), kernel.getBody()->getArguments())) {
      if (tensor == argument)
        continue;
      Value &known = arguments[{buffer, tensor.getType()}];
      if (!known) {
        joined.getInputsMutable().append(buffer);
        known = body->addArgument(tensor.getType(), tensor.getLoc());
      }
      mapping.map(tensor, known);
    }
    for (Operation &op : kernel.getBody()->without_terminator())
      b.clone(op, mapping);
    return mapping.lookup(kernel.getYielded());
  };
  Value shared = append(producer);
  mapping.map(argument, ShareOp::create(b, shared.getType(), shared, rows,
                                        ScheduleAttr()));
  YieldOp::create(b, append(consumer));
  return joined;
}

/// Returns true if all sizes in `kernel` are static, and no schedule is set.
static bool canJoin(KernelOp kernel) {
  return !kernel.getSchedule() &&
         llvm::all_of(
             kernel.getBody()->without_terminator(), [](Operation &op) {
               auto type = dyn_cast<ShapedType>(op.getResult(0).getType());
               return !type || type.hasStaticShape();
             });
}

namespace {
/// Operands can share a binding only if they lie close together. Before the
/// arena is planned, that is certain only where all of a kind fit one buffer.
class BindingLimit {
public:
  BindingLimit(ModuleOp module, const Device &device);
  bool admits(KernelOp kernel) const;

private:
  int64_t storageBuffers;
  bool weightsFit, othersFit;
};
} // namespace

static bool holdsWeights(Value buffer) {
  auto op = buffer.getDefiningOp<BufferOp>();
  return op && op.getMemory() == Memory::Weights;
}

BindingLimit::BindingLimit(ModuleOp module, const Device &device)
    : storageBuffers(device.storageBuffers) {
  int64_t weights = 0, resident = 0, allocated = 0;
  module.walk([&](BufferOp op) {
    auto end = static_cast<int64_t>(op.getOffset()) +
               cast<MemRefType>(op.getType()).getNumElements();
    if (op.getMemory() == Memory::Weights)
      weights = std::max(weights, end);
    if (op.getMemory() == Memory::Resident)
      resident = std::max(resident, end);
  });
  module.walk(
      [&](memref::AllocOp op) { allocated += op.getType().getNumElements(); });
  weightsFit = weights <= device.bufferBytes;
  othersFit = allocated + resident <= device.bufferBytes;
}

bool BindingLimit::admits(KernelOp kernel) const {
  auto count = [](int64_t operands, bool fit) {
    return fit ? std::min<int64_t>(operands, 1) : operands;
  };
  int64_t inputs = std::ssize(kernel.getInputs());
  int64_t weights = llvm::count_if(kernel.getInputs(), holdsWeights);
  return count(weights, weightsFit) + count(inputs - weights, othersFit) +
             count(kernel->getNumOperands() - inputs, othersFit) <=
         storageBuffers;
}

/// Joins a producer to `kernel` if that is faster, and returns the result.
static KernelOp joinOne(KernelOp kernel, Scheduler &scheduler,
                        const BindingLimit &limit) {
  // A driver's time to compile grows faster than a kernel.
  constexpr int64_t kMaxPhases = 8;
  if (!canJoin(kernel) || std::ssize(getPhases(kernel)) >= kMaxPhases)
    return nullptr;
  for (auto [input, argument] : llvm::zip_equal(
           kernel.getInputsMutable(), kernel.getBody()->getArguments())) {
    KernelOp producer = findOwnProducer(input);
    if (!producer || !canJoin(producer) || countSharedRows(producer) ||
        producer.getYielded().getType() != argument.getType() ||
        getPhases(producer).back().transposition)
      continue;
    int64_t rows = countAlignedRows(kernel, argument);
    if (rows == 0)
      continue;
    KernelOp joined = join(producer, argument, rows);
    if (!limit.admits(joined) ||
        !(scheduler.estimate(joined) <
          scheduler.estimate(producer) + scheduler.estimate(kernel))) {
      joined.erase();
      continue;
    }
    Operation *buffer = input.get().getDefiningOp();
    kernel.erase();
    producer.erase();
    buffer->erase();
    return joined;
  }
  return nullptr;
}

namespace {
struct JoinKernelsPass : vulkan::impl::JoinKernelsPassBase<JoinKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    Device gpu = Device::lookUp(getOperation());
    Scheduler scheduler(gpu, willHalve);
    BindingLimit limit(getOperation(), gpu);
    for (auto part : getOperation().getOps<func::FuncOp>()) {
      for (Operation *op = &part.front().back(); op;) {
        auto kernel = dyn_cast<KernelOp>(op);
        KernelOp joined = kernel ? joinOne(kernel, scheduler, limit) : nullptr;
        op = joined ? joined : op->getPrevNode();
      }
    }
  }
};
} // namespace
