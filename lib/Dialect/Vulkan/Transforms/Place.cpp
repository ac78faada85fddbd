//===- Place.cpp - Splits a model into host code and parts ----------------===//
//
// Where a tensor changes sides, or enters a loop's carry, the pass first adds a
// "move": a cast to the same type that counts as a GPU op. Moves are scheduled
// like the real ops, and vanish when those are outlined.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Exec/IR/Exec.h"
#include "Dialect/Graph/GraphOps.h"
#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Dialect/Vulkan/Transforms/Passes.h"
#include "Dialect/Vulkan/Transforms/Placement.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_PLACEPASS
#include "Dialect/Vulkan/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;
using MoveOp = UnrealizedConversionCastOp;

namespace {

using Part = SmallVector<Operation *>;

class Splitter {
public:
  Splitter(ModuleOp module, OpSet gpuOps)
      : module(module), symbols(module), gpuOps(std::move(gpuOps)) {}

  void run();

private:
  bool isOnGPU(Operation *op) const { return gpuOps.contains(op); }
  Value move(OpBuilder b, Value tensor);
  void makeResident(ValueRange tensors);

  void keepCarries(graph::WhileOp loop);
  void dropKeptCarries(graph::WhileOp loop);
  void addUploads(Operation *op);
  void schedule(Block &block);
  void outline(const Part &part, int64_t number, OpBuilder &device);

  ModuleOp module;
  SymbolTable symbols;
  OpSet gpuOps;
  SmallVector<Part> parts;
  DenseMap<Operation *, size_t> partOf;
  /// The offsets of the tensors that parts find on the device.
  DenseMap<Value, int64_t> resident;
  int64_t residentBytes = 0;
  /// The moves into carries, each with the value that it overwrites, if any.
  DenseMap<Operation *, Value> carryMoves;
  DenseMap<std::pair<Value, Block *>, Value> uploads;
};

} // namespace

static bool isConstant(Value value) {
  return isa_and_present<graph::ConstantOp>(value.getDefiningOp());
}

Value Splitter::move(OpBuilder b, Value tensor) {
  auto op = MoveOp::create(b, tensor.getLoc(), tensor.getType(), tensor);
  gpuOps.insert(op);
  return op.getResult(0);
}

/// Gives all of `tensors` one place.
void Splitter::makeResident(ValueRange tensors) {
  for (Value tensor : tensors)
    resident[tensor] = residentBytes;
  residentBytes += countPaddedBytes(tensors.front().getType());
}

/// Keeps on the device each carry that the host does not touch in the loop.
void Splitter::keepCarries(graph::WhileOp loop) {
  Block &body = loop.getBodyRegion().front();
  Operation *yield = body.getTerminator();
  for (auto [init, seen, carry, next, result] : llvm::zip_equal(
           loop->getOpOperands(), loop.getCondRegion().getArguments(),
           body.getArguments(), yield->getOpOperands(), loop.getResults())) {
    if (!seen.use_empty() || !isOnGPU(next.get().getDefiningOp()) ||
        init.get().getType() != carry.getType() ||
        next.get().getType() != carry.getType() ||
        !llvm::all_of(carry.getUsers(),
                      [&](Operation *user) { return isOnGPU(user); }))
      continue;
    init.set(move(OpBuilder(loop), init.get()));
    next.set(move(OpBuilder(yield), next.get()));
    carryMoves[init.get().getDefiningOp()] = nullptr;
    carryMoves[next.get().getDefiningOp()] = carry;
    if (!result.use_empty()) {
      Value last = move(OpBuilder(loop->getNextNode()), result);
      result.replaceAllUsesExcept(last, last.getDefiningOp());
    }
    makeResident({init.get(), carry, next.get(), result});
  }
}

void Splitter::dropKeptCarries(graph::WhileOp loop) {
  BitVector kept;
  for (Value result : loop.getResults())
    kept.push_back(resident.contains(result));
  if (kept.none())
    return;
  loop->eraseOperands(kept);
  loop.getBodyRegion().front().getTerminator()->eraseOperands(kept);
  // Whatever still uses them is about to be erased.
  for (unsigned i : kept.set_bits()) {
    loop.getBodyRegion().getArgument(i).dropAllUses();
    loop.getResult(i).dropAllUses();
  }
  for (Region &region : loop->getRegions())
    region.front().eraseArguments(kept);
  IRRewriter(loop).eraseOpResults(loop, kept);
}

/// Has each of the host's tensors that `op` reads uploaded once, and not on
/// every trip of a loop that leaves it as it is.
void Splitter::addUploads(Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    Value tensor = operand.get();
    if (isConstant(tensor) || isOnGPU(tensor.getDefiningOp()) ||
        resident.contains(tensor))
      continue;
    Operation *before = op;
    for (Operation *outer = op; outer->getBlock() != tensor.getParentBlock();) {
      outer = outer->getParentOp();
      if (isa<graph::WhileOp>(outer))
        before = outer;
    }
    Value &uploaded = uploads[{tensor, before->getBlock()}];
    if (!uploaded)
      uploaded = move(OpBuilder(before), tensor);
    operand.set(uploaded);
  }
}

/// Sorts the ops into stages, of which the odd ones are the GPU's. Each op
/// takes the first stage that it can, so there are as few as can be.
void Splitter::schedule(Block &block) {
  DenseMap<Operation *, size_t> stageOf;
  SmallVector<Part> stages;
  size_t lastEffect = 0;
  for (Operation &op : block.without_terminator()) {
    size_t stage = 0;
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        stage = std::max(stage, stageOf.lookup(operand.getDefiningOp()));
    });
    if (Value old = carryMoves.lookup(&op))
      for (Operation *user : old.getUsers())
        stage =
            std::max(stage, stageOf.lookup(block.findAncestorOpInBlock(*user)));
    bool isOrdered = !isMemoryEffectFree(&op);
    if (isOrdered)
      stage = std::max(stage, lastEffect);
    stage += stage % 2 != isOnGPU(&op);
    if (isOrdered)
      lastEffect = stage;
    stageOf[&op] = stage;
    stages.resize(std::max(stages.size(), stage + 1));
    stages[stage].push_back(&op);
  }
  for (auto [stage, ops] : llvm::enumerate(stages)) {
    for (Operation *op : ops) {
      op->moveBefore(block.getTerminator());
      if (stage % 2)
        partOf[op] = parts.size();
    }
    if (stage % 2 && !ops.empty())
      parts.push_back(ops);
  }
}

void Splitter::outline(const Part &part, int64_t number, OpBuilder &device) {
  ImplicitLocOpBuilder b(part.front()->getLoc(), module.getContext());
  std::string name = "gpu_part_" + std::to_string(number);
  auto function =
      func::FuncOp::create(device, b.getLoc(), name, b.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  b.setInsertionPointToEnd(body);
  SmallVector<DictionaryAttr> argumentAttrs, resultAttrs;
  auto getResidence = [&](Value tensor) {
    return b.getDictionaryAttr(
        NamedAttribute(VulkanDialect::kResidentAttr,
                       b.getI64IntegerAttr(resident.at(tensor))));
  };

  IRMapping mapping;
  SmallVector<Value> inputs, outputs, returned;
  auto import = [&](Value tensor) {
    if (isConstant(tensor))
      return (void)b.clone(*tensor.getDefiningOp(), mapping);
    mapping.map(tensor, body->addArgument(tensor.getType(), tensor.getLoc()));
    bool isPassed = !resident.contains(tensor);
    argumentAttrs.push_back(isPassed ? b.getDictionaryAttr({})
                                     : getResidence(tensor));
    if (isPassed)
      inputs.push_back(tensor);
  };
  auto isForHost = [&](OpOperand &use) {
    Operation *producer = use.get().getDefiningOp();
    return !isOnGPU(use.getOwner()) && !carryMoves.contains(producer);
  };
  for (Operation *op : part) {
    for (Value operand : op->getOperands())
      if (!mapping.contains(operand))
        import(operand);
    if (isa<MoveOp>(op))
      mapping.map(op->getResult(0), mapping.lookup(op->getOperand(0)));
    else
      b.clone(*op, mapping);
    for (Value result : op->getResults()) {
      if (resident.contains(result)) {
        returned.push_back(mapping.lookup(result));
        resultAttrs.push_back(getResidence(result));
      }
      if (llvm::any_of(result.getUses(), isForHost)) {
        returned.push_back(mapping.lookup(result));
        resultAttrs.push_back(b.getDictionaryAttr({}));
        outputs.push_back(result);
      }
    }
  }
  func::ReturnOp::create(b, returned);
  function.setType(
      b.getFunctionType(body->getArgumentTypes(), ValueRange(returned)));
  function.setAllArgAttrs(argumentAttrs);
  function.setAllResultAttrs(resultAttrs);

  auto declaration = func::FuncOp::create(
      b.getLoc(), name,
      b.getFunctionType(ValueRange(inputs), ValueRange(outputs)));
  declaration.setPrivate();
  declaration->setAttr(exec::ExecDialect::kGPUPartAttr,
                       b.getI64IntegerAttr(number));
  symbols.insert(declaration);
  b.setInsertionPointAfter(part.back());
  auto call = func::CallOp::create(b, declaration, inputs);
  for (auto [output, result] : llvm::zip_equal(outputs, call.getResults()))
    output.replaceUsesWithIf(result, isForHost);
}

void Splitter::run() {
  // Inner loops first, since keeping a carry adds GPU ops around its loop.
  SmallVector<graph::WhileOp> loops;
  module.walk([&](graph::WhileOp loop) { loops.push_back(loop); });
  for (graph::WhileOp loop : loops)
    keepCarries(loop);
  module.walk([&](Operation *op) {
    if (isOnGPU(op))
      addUploads(op);
  });
  for (auto function : module.getOps<func::FuncOp>())
    function.walk([&](Block *block) { schedule(*block); });

  for (auto [number, part] : llvm::enumerate(parts))
    for (Operation *op : part)
      for (Value operand : op->getOperands())
        if (Operation *producer = operand.getDefiningOp();
            isOnGPU(producer) && partOf.at(producer) != number &&
            !resident.contains(operand))
          makeResident(operand);

  ModuleOp device = ModuleOp::create(module.getLoc(), "vulkan");
  auto inDevice = OpBuilder::atBlockEnd(device.getBody());
  for (auto [number, part] : llvm::enumerate(parts))
    outline(part, static_cast<int64_t>(number), inDevice);
  for (graph::WhileOp loop : loops)
    dropKeptCarries(loop);
  for (Operation *op : gpuOps)
    op->dropAllReferences();
  for (Operation *op : gpuOps)
    op->erase();
  module.walk([](graph::ConstantOp op) {
    if (op->use_empty())
      op->erase();
  });
  symbols.insert(device);
}

namespace {
struct PlacePass : vulkan::impl::PlacePassBase<PlacePass> {
  void runOnOperation() override {
    Device gpu = Device::lookUp(getOperation());
    Splitter(getOperation(), chooseGPUOps(getOperation(), gpu)).run();
  }
};
} // namespace
