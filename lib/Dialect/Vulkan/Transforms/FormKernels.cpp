//===- FormKernels.cpp - From tensors to kernels on buffers ---------------===//

#include "Dialect/Graph/Constants.h"
#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Dialect/Vulkan/Transforms/Fusion.h"
#include "Dialect/Vulkan/Transforms/Passes.h"
#include "Dialect/Vulkan/Transforms/Reads.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "Dialect/Vulkan/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

namespace {

/// Writes the commands of a part into a new block.
class PartBuilder {
public:
  PartBuilder(func::FuncOp part, WeightPool &weights, Block &commands)
      : part(part), weights(weights), b(part.getLoc(), part.getContext()) {
    b.setInsertionPointToEnd(&commands);
  }

  void run(ArrayRef<Fusion> fusions);

private:
  MemRefType getBytesType(int64_t bytes) {
    return MemRefType::get({bytes}, b.getI8Type());
  }
  Value allocate(Type tensor);
  Value stage(Memory memory, Type tensor);
  Value getResident(IntegerAttr offset, Type tensor);
  Value getConstant(ElementsAttr value);
  Value getBuffer(Value tensor);

  void addInputs();
  void addKernel(const Fusion &fusion);
  void addOutputs();

  func::FuncOp part;
  WeightPool &weights;
  ImplicitLocOpBuilder b;
  DenseMap<Value, Value> buffers;
  int64_t stagingBytes = 0;
  Value status;
};

} // namespace

Value PartBuilder::allocate(Type tensor) {
  return memref::AllocOp::create(b, getBytesType(countPaddedBytes(tensor)));
}

Value PartBuilder::stage(Memory memory, Type tensor) {
  int64_t offset = stagingBytes;
  stagingBytes += countPaddedBytes(tensor);
  return BufferOp::create(b, getBytesType(countBytes(tensor)), memory, offset,
                          ElementsAttr());
}

Value PartBuilder::getResident(IntegerAttr offset, Type tensor) {
  return BufferOp::create(b, getBytesType(countPaddedBytes(tensor)),
                          Memory::Resident, offset.getInt(), ElementsAttr());
}

Value PartBuilder::getConstant(ElementsAttr value) {
  return BufferOp::create(b, getBytesType(countPaddedBytes(value.getType())),
                          Memory::Weights, weights.place(value), value);
}

Value PartBuilder::getBuffer(Value tensor) {
  tensor = skipReshapes(tensor);
  Value &buffer = buffers[tensor];
  if (!buffer)
    buffer = getConstant(getWeights(tensor));
  return buffer;
}

void PartBuilder::addInputs() {
  for (BlockArgument argument : part.getArguments()) {
    Type type = argument.getType();
    if (auto offset = part.getArgAttrOfType<IntegerAttr>(
            argument.getArgNumber(), VulkanDialect::kResidentAttr)) {
      buffers[argument] = getResident(offset, type);
      continue;
    }
    Value staged = stage(Memory::Input, type);
    CopyOp::create(b, staged, buffers[argument] = allocate(type));
  }
  if (part->hasAttr(VulkanDialect::kChecksAttr)) {
    auto word = RankedTensorType::get({}, b.getI32Type());
    Value clear = getConstant(DenseElementsAttr::get(
        word, APInt(word.getElementTypeBitWidth(), vulkan::abi::kNoFailure)));
    CopyOp::create(b, clear, status = allocate(word));
  }
}

/// Returns the source nodes whose work `ops` do.
static Location getLocation(ArrayRef<Operation *> ops) {
  SmallVector<Location> locations;
  for (Operation *op : ops)
    if (isa<linalg::GenericOp>(op) || op == ops.back())
      locations.push_back(op->getLoc());
  return FusedLoc::get(ops.back()->getContext(), locations);
}

void PartBuilder::addKernel(const Fusion &fusion) {
  auto inputs = llvm::map_to_vector(
      fusion.inputs, [&](Value input) { return getBuffer(input); });
  Value output = fusion.ops.back()->getResult(0);
  auto kernel = KernelOp::create(
      b, getLocation(fusion.ops), inputs, buffers.at(output),
      llvm::any_of(fusion.ops, hasCheck) ? status : nullptr, ScheduleAttr());

  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&kernel.getRegion());
  IRMapping mapping;
  for (Value input : fusion.inputs)
    mapping.map(input, body->addArgument(input.getType(), input.getLoc()));
  for (Operation *op : fusion.ops) {
    // What was not asked for only lends its shape.
    for (Value operand : op->getOperands())
      if (!mapping.contains(operand))
        mapping.map(operand, tensor::EmptyOp::create(b, operand.getType(),
                                                     ValueRange()));
    b.clone(*op, mapping);
  }
  YieldOp::create(b, mapping.lookup(output));
}

void PartBuilder::addOutputs() {
  // One result may take the place that another comes from, so those wait.
  SmallVector<std::pair<Value, Value>> kept;
  for (auto [i, result] : llvm::enumerate(part.front().back().getOperands())) {
    Value buffer = getBuffer(result);
    auto offset =
        part.getResultAttrOfType<IntegerAttr>(i, VulkanDialect::kResidentAttr);
    if (!offset) {
      CopyOp::create(b, buffer, stage(Memory::Output, result.getType()));
      continue;
    }
    if (auto source = buffer.getDefiningOp<BufferOp>();
        source && source.getMemory() == Memory::Resident)
      CopyOp::create(b, source, buffer = allocate(result.getType()));
    kept.emplace_back(buffer, getResident(offset, result.getType()));
  }
  for (auto [source, target] : kept)
    CopyOp::create(b, source, target);
  if (status)
    CopyOp::create(
        b, status,
        stage(Memory::Status, RankedTensorType::get({}, b.getI32Type())));
}

void PartBuilder::run(ArrayRef<Fusion> fusions) {
  // A wave holds the kernels that need only those of earlier waves.
  SmallVector<SmallVector<const Fusion *>> waves;
  DenseMap<Value, size_t> readyAt;
  for (const Fusion &fusion : fusions) {
    size_t wave = 0;
    for (Value input : fusion.inputs)
      wave = std::max(wave, readyAt.lookup(input));
    readyAt[fusion.ops.back()->getResult(0)] = wave + 1;
    waves.resize(std::max(waves.size(), wave + 1));
    waves[wave].push_back(&fusion);
  }
  addInputs();
  for (ArrayRef<const Fusion *> wave : waves) {
    // All at once, so that none reuses what another kernel of the wave reads.
    for (const Fusion *fusion : wave) {
      Value output = fusion->ops.back()->getResult(0);
      buffers[output] = allocate(output.getType());
    }
    for (const Fusion *fusion : wave)
      addKernel(*fusion);
  }
  addOutputs();
  func::ReturnOp::create(b);
}

namespace {
struct FormKernelsPass : vulkan::impl::FormKernelsPassBase<FormKernelsPass> {
  void runOnOperation() override {
    WeightPool weights;
    for (auto part : getOperation().getOps<func::FuncOp>()) {
      FailureOr<SmallVector<Fusion, 0>> fusions = fuse(part);
      if (failed(fusions))
        return signalPassFailure();
      Region commands;
      PartBuilder(part, weights, commands.emplaceBlock()).run(*fusions);
      part.getBody().takeBody(commands);
      part.removeArgAttrsAttr();
      part.removeResAttrsAttr();
      part.setType(FunctionType::get(&getContext(), {}, {}));
    }
  }
};
} // namespace
