//===- Trace.cpp - Exposes a model's inner values -------------------------===//

#include "Driver/Trace.h"

#include "Dialect/Graph/GraphOps.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::xlakit;

/// Of fused nodes, the last is the one whose value an op gives.
static StringRef getNode(Operation *op) {
  SmallVector<StringRef> nodes = graph::getNodeNames(op->getLoc());
  return nodes.empty() ? "" : nodes.back();
}

static SetVector<Value> getReads(Operation *op) {
  SetVector<Value> reads(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), reads);
  return reads;
}

static bool leavesItsNode(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  StringRef node = getNode(value.getDefiningOp());
  return type &&
         !isa<quant::UniformQuantizedPerAxisType>(type.getElementType()) &&
         llvm::any_of(value.getUsers(), [&](Operation *user) {
           return node.empty() || isa<func::ReturnOp>(user) ||
                  getNode(user) != node;
         });
}

Trace::Trace(ModuleOp module)
    : function(*llvm::find_if(module.getOps<func::FuncOp>(),
                              [](func::FuncOp f) { return f.isPublic(); })) {
  findValues();
  nameValues(graph::getSignatures(module)->front());
}

void Trace::findValues() {
  DenseSet<Value> varying(llvm::from_range, function.getArguments());
  for (Operation &op : function.front()) {
    if (isMemoryEffectFree(&op) && llvm::none_of(getReads(&op), [&](Value x) {
          return varying.contains(x);
        }))
      continue;
    varying.insert_range(op.getResults());
    llvm::append_range(values,
                       llvm::make_filter_range(op.getResults(), leavesItsNode));
  }
}

void Trace::nameValues(const graph::Signature &signature) {
  llvm::StringMap<int64_t> counts, seen;
  for (Value value : values)
    ++counts[getNode(value.getDefiningOp())];
  for (Value value : values) {
    StringRef node = getNode(value.getDefiningOp());
    ports[value] = {counts[node] == 1 && !node.empty()
                        ? node.str()
                        : node.str() + "#" + std::to_string(seen[node]++),
                    "", cast<RankedTensorType>(value.getType())};
  }
  for (auto [value, port] : llvm::zip_equal(
           function.front().back().getOperands(), signature.outputs))
    if (auto found = ports.find(value); found != ports.end())
      found->second = {port.name, getNode(value.getDefiningOp()).str(),
                       port.type};
  for (auto [value, port] :
       llvm::zip_equal(function.getArguments(), signature.inputs))
    ports[value] = port;
}

SmallVector<Value> Trace::getSources(Value value) const {
  SetVector<Value> reads = getReads(value.getDefiningOp());
  for (size_t i = 0; i < reads.size(); ++i)
    if (!ports.contains(reads[i]))
      reads.insert_range(getReads(reads[i].getDefiningOp()));
  return llvm::filter_to_vector(reads,
                                [&](Value x) { return ports.contains(x); });
}

SmallVector<Value> Trace::getCut(Value last) const {
  Operation *end = last.getDefiningOp();
  auto isLater = [&](Operation *op) {
    return end->isBeforeInBlock(end->getBlock()->findAncestorOpInBlock(*op));
  };
  return llvm::filter_to_vector(values, [&](Value value) {
    return !isLater(value.getDefiningOp()) &&
           llvm::any_of(value.getUsers(), isLater);
  });
}

OwningOpRef<ModuleOp> Trace::expose(ArrayRef<Value> outputs,
                                    ArrayRef<Value> fed) const {
  IRMapping copies;
  OwningOpRef<ModuleOp> module =
      cast<ModuleOp>(function->getParentOp()->clone(copies));
  auto copy = module->lookupSymbol<func::FuncOp>(getFunction().getName());
  for (auto other : module->getOps<func::FuncOp>())
    if (other != copy)
      other.setPrivate();

  for (Value value : fed) {
    unsigned index = copy.getNumArguments();
    std::ignore =
        copy.insertArgument(index, value.getType(), {}, value.getLoc());
    copies.lookup(value).replaceAllUsesWith(copy.getArgument(index));
  }
  SmallVector<Value> results =
      llvm::map_to_vector(outputs, [&](Value x) { return copies.lookup(x); });
  Block &block = copy.front();
  while (!block.empty() &&
         llvm::none_of(block.back().getResults(),
                       [&](Value x) { return llvm::is_contained(results, x); }))
    block.back().erase();
  auto b = OpBuilder::atBlockEnd(&block);
  func::ReturnOp::create(b, copy.getLoc(), results);
  copy.removeResAttrsAttr();
  copy.setType(b.getFunctionType(copy.getArgumentTypes(),
                                 ValueRange(results).getTypes()));
  return module;
}
