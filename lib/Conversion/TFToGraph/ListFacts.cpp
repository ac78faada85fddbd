//===- ListFacts.cpp - How a function uses its lists ----------------------===//

#include "Conversion/TFToGraph/ListFacts.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tf;

static bool isOneOf(Operation *op, ArrayRef<StringRef> types) {
  return llvm::is_contained(types, getNodeType(op));
}

//===----------------------------------------------------------------------===//
// TensorArrays
//===----------------------------------------------------------------------===//

bool tf::isArrayWrite(Operation *op) {
  return isOneOf(
      op, {"TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySplitV3"});
}

bool tf::isDefinedShape(Attribute shape) {
  auto sizes = dyn_cast_if_present<DenseI64ArrayAttr>(shape);
  return sizes &&
         llvm::all_of(sizes.asArrayRef(), [](int64_t x) { return x >= 0; });
}

static bool isArrayRead(Operation *op) {
  return isOneOf(
      op, {"TensorArrayReadV3", "TensorArrayGatherV3", "TensorArrayConcatV3"});
}

Operation *tf::getArray(Operation *op) {
  if (op->getNumOperands() < 2 || !(isArrayWrite(op) || isArrayRead(op) ||
                                    getNodeType(op) == "TensorArraySizeV3"))
    return nullptr;
  Operation *array = op->getOperand(0).getDefiningOp();
  return getNodeType(array) == "TensorArrayV3" ? array : nullptr;
}

/// Returns the ops that hold `op` but not its array, from the inside out.
static SmallVector<Operation *> getNest(Operation *op) {
  SmallVector<Operation *> nest;
  for (Operation *outer = getArray(op)->getParentOp();
       (op = op->getParentOp()) != outer;)
    nest.push_back(op);
  return nest;
}

static SmallVector<Operation *> getLoops(Operation *op) {
  return llvm::filter_to_vector(getNest(op), llvm::IsaPred<WhileOp>);
}

/// Holds for a carry of `loop` that each trip moves by a constant.
static bool isCounter(Value index, WhileOp loop) {
  Block &body = loop.getBodyRegion().front();
  auto carry = dyn_cast<BlockArgument>(index);
  if (!carry || carry.getOwner() != &body)
    return false;
  Operation *next =
      body.back().getOperand(carry.getArgNumber()).getDefiningOp();
  if (!isOneOf(next, {"Add", "AddV2", "Sub"}) || next->getNumOperands() != 2 ||
      next->getOperand(0) != carry)
    return false;
  Operation *step = next->getOperand(1).getDefiningOp();
  auto value = getNodeType(step) == "Const"
                   ? step->getAttrOfType<DenseIntElementsAttr>("value")
                   : nullptr;
  return value && value.isSplat() && !value.getSplatValue<APInt>().isZero();
}

/// Holds if `ops` can't come to one entry twice.
static bool visitsOnce(ArrayRef<Operation *> ops) {
  if (ops.size() != 1)
    return ops.empty();
  SmallVector<Operation *> loops = getLoops(ops[0]);
  Value indices = ops[0]->getOperand(1);
  if (!loops.empty())
    return loops.size() == 1 &&
           isOneOf(ops[0], {"TensorArrayWriteV3", "TensorArrayReadV3"}) &&
           isCounter(indices, cast<WhileOp>(loops[0]));
  return !isOneOf(ops[0], {"TensorArrayScatterV3", "TensorArrayGatherV3"}) ||
         getNodeType(indices.getDefiningOp()) == "Range";
}

/// `users` are in the order of the function.
void ListFacts::addArray(Operation *array, ArrayRef<Operation *> users) {
  auto isSet = [&](StringRef name, bool fallback) {
    auto flag = array->getAttrOfType<BoolAttr>(name);
    return flag ? flag.getValue() : fallback;
  };
  bool isDefined = isDefinedShape(array->getAttr("element_shape"));
  bool isUniform = isSet("identical_element_shapes", false);
  auto writes = llvm::filter_to_vector(users, isArrayWrite),
       reads = llvm::filter_to_vector(users, isArrayRead);
  auto readsLast = [&] {
    SmallVector<Operation *> loops = getLoops(users[0]);
    return users[0] == writes[0] && llvm::none_of(reads, [&](Operation *op) {
             return !loops.empty() && loops[0]->isAncestor(op);
           });
  };

  parts.insert({array, Part::Entries});
  if (!visitsOnce(writes) || (!writes.empty() && !readsLast()) ||
      (isSet("clear_after_read", true) && !visitsOnce(reads)) ||
      !(isDefined || isUniform))
    parts.insert({array, Part::Marks});
  // A gather finds for itself that its entries differ.
  bool writesOften =
      writes.size() > 1 || (!writes.empty() && !getLoops(writes[0]).empty());
  if (isUniform && !isDefined && writesOften &&
      llvm::any_of(reads, [](Operation *op) {
        return getNodeType(op) != "TensorArrayGatherV3";
      }))
    parts.insert({array, Part::Shape});

  for (Operation *op : users)
    for (Part part : {Part::Entries, Part::Marks, Part::Shape})
      if (has({array, part}) && (isArrayWrite(op) || part == Part::Marks))
        for (Operation *outer : getNest(op))
          changes[outer].insert({array, part});
}

ArrayRef<ArrayPart> ListFacts::getChanges(Operation *op) const {
  auto found = changes.find(op);
  return found == changes.end() ? ArrayRef<ArrayPart>()
                                : found->second.getArrayRef();
}

//===----------------------------------------------------------------------===//
// TensorLists
//===----------------------------------------------------------------------===//

void ListFacts::traceLists(Block &block) {
  auto pass = [&](ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip(from, to))
      if (Operation *origin = origins.lookup(source))
        origins[target] = origin;
  };
  // Passes on what is in both `first` and `second`.
  auto join = [&](ValueRange first, ValueRange second, ValueRange results) {
    for (auto [a, b, result] : llvm::zip(first, second, results)) {
      if (origins.lookup(a) == origins.lookup(b))
        pass(a, result);
      else if (isa<WhileOp>(result.getDefiningOp()))
        replaced.insert(origins.lookup(a));
    }
  };
  for (Operation &op : block) {
    for (Region &region : op.getRegions()) {
      for (Block &inner : region) {
        pass(op.getOperands(), inner.getArguments());
        traceLists(inner);
      }
    }
    auto getYielded = [&](unsigned region) {
      return op.getRegion(region).front().back().getOperands();
    };
    if (isa<IfOp, WhileOp>(op))
      join(isa<IfOp>(op) ? getYielded(0) : op.getOperands(), getYielded(1),
           op.getResults());
    if (op.getNumOperands() == 0 || op.getNumResults() == 0)
      continue;
    if (isOneOf(&op, {"EmptyTensorList", "TensorListReserve",
                      "TensorListFromTensor", "TensorListScatter",
                      "TensorListScatterV2", "TensorListSplit"}))
      origins[op.getResult(0)] = &op;
    else if (isOneOf(&op, {"TensorListSetItem", "TensorListPushBack",
                           "TensorListScatterIntoExistingList",
                           "TensorListResize", "TensorListPopBack"}))
      pass(op.getOperand(0), op.getResult(0));
    if (isOneOf(&op,
                {"TensorListGetItem", "TensorListGather", "TensorListStack",
                 "TensorListConcat", "TensorListConcatV2", "TensorListPopBack",
                 "TensorListLength"}))
      read.insert(origins.lookup(op.getOperand(0)));
  }
}

Operation *ListFacts::getOrigin(Value list) const {
  Operation *origin = origins.lookup(list);
  return read.contains(origin) && !replaced.contains(origin) ? origin : nullptr;
}

ListFacts::ListFacts(Operation *function) {
  llvm::MapVector<Operation *, SmallVector<Operation *>> users;
  function->walk([&](Operation *op) {
    if (getNodeType(op) == "TensorArrayV3")
      users.try_emplace(op);
    else if (isArrayWrite(op) || isArrayRead(op))
      if (Operation *array = getArray(op))
        users[array].push_back(op);
  });
  for (auto &[array, ops] : users)
    addArray(array, ops);
  traceLists(function->getRegion(0).front());
}
