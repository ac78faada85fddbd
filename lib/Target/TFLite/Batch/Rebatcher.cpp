//===- Rebatcher.cpp - Follows the batch through a function ---------------===//

#include "Target/TFLite/Batch/Rebatcher.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tflite;

static std::string getAdvice(const BatchChange &change) {
  return "; keep the batch at " + std::to_string(change.from) +
         ", or cut the model before it with --out-node";
}

void Rebatcher::define(Value tensor, Value copy, std::optional<Place> place) {
  values.map(tensor, copy);
  places[tensor] = place;
}

bool Rebatcher::require(bool keepsApart) {
  if (keepsApart)
    return !b.failed();
  return b.require(false, "the model has batch " + Twine(change.from) +
                              " built in, and with another this " +
                              current->getName().stripDialect() +
                              " would mix or drop samples" + getAdvice(change));
}

int64_t Rebatcher::resize(int64_t size) const {
  return (Dim::fromStatic(size) / change.from * Dim::fromStatic(change.to))
      .toStatic();
}

Term Rebatcher::resize(Term size) {
  return size / static_cast<double>(change.from) * size.with(count);
}

Dim Rebatcher::countRuns(Value tensor, Dim total) const {
  Place place = *find(tensor);
  Shape shape = ShapeContext().getShape(tensor);
  Dim before = getProduct(ArrayRef(shape).take_front(place.dim));
  if (!before.getConstant())
    before = total / max(getProduct(ArrayRef(shape).drop_front(place.dim)), 1);
  return before * place.outer;
}

Term Rebatcher::move(Value tensor, ArrayRef<int64_t> shape, Place to) {
  int64_t total = ShapedType::getNumElements(shape),
          from = countRuns(tensor, total).toStatic(),
          before =
              ShapedType::getNumElements(shape.take_front(to.dim)) * to.outer;
  Term x = get(tensor);
  if (from > 1)
    x = x.reshape({from, -1, total / from}).transpose({1, 0, 2});
  if (before > 1)
    x = x.reshape({-1, before, total / before}).transpose({1, 0, 2});
  SmallVector<int64_t> sizes(shape);
  sizes[to.dim] = -1;
  return x.reshape(sizes);
}

Term Rebatcher::align(Value tensor, Place place, int64_t size) {
  Term x = get(tensor);
  int64_t own = getTensorType(tensor).getDimSize(place.dim);
  std::optional<Place> found = find(tensor);
  bool isThere = found && found->dim == place.dim;
  if (isThere && found->outer == place.outer && own == size)
    return x;
  if (found && found->isGuess && own == size && isMovable(tensor))
    return move(tensor, getTensorType(tensor).getShape(), place);
  // A constant with a row for each of several samples has none for new ones.
  std::optional<HostTensor> constant = HostTensor::match(tensor);
  bool isUniform = !found && (own == 1 || (constant && constant->isSplat()));
  if (!require(ShapedType::isStatic(size) && size > 0 &&
               (isUniform || (change.from == 1 &&
                              (found ? isThere && own == 1 : own == size)))))
    return x;

  Term batch(b, count);
  Term at = resize(batch.number(static_cast<double>(size))).iota();
  int64_t rest = size / change.from / place.outer;
  Term inner = at.number(static_cast<double>(rest));
  Term row = at.floorDiv(inner), outer = row.floorDiv(batch);
  return x.gather(isUniform ? at * 0
                  : found   ? row - outer * batch
                            : at + (outer - row) * inner,
                  place.dim);
}

//===----------------------------------------------------------------------===//
// Regions and state
//===----------------------------------------------------------------------===//

void Rebatcher::copyBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    if (b.failed())
      return;
    current = &op;
    b.setLoc(op.getLoc());
    auto read = dyn_cast<ReadOp>(op);
    auto write = dyn_cast<WriteOp>(op);
    if (op.getNumRegions() != 0) {
      copyRegions(&op);
    } else if (read &&
               batchedVariables.contains(read.getVariableAttr().getAttr())) {
      SmallVector<int64_t> shape(read.getType().getShape());
      shape[0] = change.to;
      define(read,
             ReadOp::create(b, read.getType().clone(shape), read.getVariable()),
             Place());
    } else if (write &&
               batchedVariables.contains(write.getVariableAttr().getAttr())) {
      WriteOp::create(b, write.getVariable(), align(write.getValue(), Place()));
    } else if (llvm::any_of(op.getOperands(),
                            [&](Value x) { return find(x).has_value(); })) {
      copyOp(&op);
    } else {
      Operation *copy = b.clone(op, values);
      for (OpResult result : op.getResults())
        define(result, copy->getResult(result.getResultNumber()), std::nullopt);
    }
  }
}

/// A result has the batch if any value that flows into it has. That shows only
/// as the regions are copied, so they are copied until nothing changes.
void Rebatcher::copyRegions(Operation *op) {
  auto loop = dyn_cast<WhileOp>(op);
  SmallVector<std::optional<Place>> wanted(op->getNumResults());
  bool hasChanged = false;
  auto take = [&](ValueRange flowing) {
    SmallVector<Value> copies;
    for (auto [value, place] : llvm::zip_equal(flowing, wanted)) {
      if (!place && find(value)) {
        place = find(value);
        hasChanged = true;
      }
      copies.push_back(place ? align(value, *place) : get(value));
    }
    return copies;
  };
  // Returns the old values that the region yields.
  auto enter = [&](Region &region, ValueRange carries) -> ValueRange {
    for (auto [argument, carry, place] :
         llvm::zip(region.getArguments(), carries, wanted))
      define(argument, carry, place);
    copyBlock(region.front());
    current = op;
    b.setLoc(op->getLoc());
    return region.front().back().getOperands();
  };
  auto copyBody = [&](Region &region, ValueRange carries) {
    ValueRange yielded = enter(region, carries);
    SmallVector<Value> next = b.failed() ? SmallVector<Value>() : take(yielded);
    return loop && hasChanged ? SmallVector<Value>(carries) : next;
  };
  auto getFlag = [&](Value flag) -> Value {
    return require(!find(flag)) ? Value(get(flag)) : Value();
  };

  Block *block = b.getInsertionBlock();
  Operation *last = block->empty() ? nullptr : &block->back();
  SmallVector<Value> results;
  do {
    while (!block->empty() && &block->back() != last)
      block->back().erase();
    SmallVector<Value> inits = loop ? take(loop.getInits()) : results;
    hasChanged = false;
    if (loop)
      results = b.loop(
          inits,
          [&](ValueRange carries) {
            return getFlag(enter(loop.getCondRegion(), carries)[0]);
          },
          [&](ValueRange carries) {
            return copyBody(loop.getBodyRegion(), carries);
          });
    else if (Value flag = getFlag(op->getOperand(0)))
      results = b.branch(
          flag, [&] { return copyBody(op->getRegion(0), {}); },
          [&] { return copyBody(op->getRegion(1), {}); });
  } while (hasChanged && !b.failed());
  for (auto [result, copy, place] :
       llvm::zip(op->getResults(), results, wanted))
    define(result, copy, place);
}

/// Nothing is known of what a kernel does, so it sees one sample at a time.
void Rebatcher::copyPerSample(CustomOp op) {
  auto isStatic = [](Value x) {
    return getRank(x) > 0 && getTensorType(x).hasStaticShape();
  };
  if (!require(change.from == 1 && llvm::all_of(op.getResults(), isStatic) &&
               llvm::all_of(op.getOperands(), [&](Value x) {
                 return !find(x) || (find(x)->outer == 1 && isStatic(x));
               })))
    return;
  Term batch(b, count);
  // Returns where the part of `tensor` for sample `i` begins.
  auto locate = [&](Value tensor, int64_t dim, Term i) {
    SmallVector<int64_t> step(getRank(tensor));
    step[dim] = getTensorType(tensor).getDimSize(dim);
    return i.ints(step) * i;
  };
  SmallVector<Value> inits = {batch.number(0)};
  for (Value result : op.getResults()) {
    Term shape = batch.ints(getTensorType(result).getShape());
    inits.push_back(batch.with(result).number(0).broadcastTo(
        {resize(shape.slice(0, 0, 1)), shape.slice(0, 1, getRank(result))}));
  }
  SmallVector<Value> results = b.loop(
      inits,
      [&](ValueRange carries) -> Value {
        return batch.with(carries[0]) < batch;
      },
      [&](ValueRange carries) {
        Term i(b, carries[0]);
        IRMapping parts;
        for (Value x : op.getOperands())
          parts.map(x, !find(x) ? Value(get(x))
                                : SliceOp::create(
                                      b, x.getType(), get(x),
                                      locate(x, find(x)->dim, i),
                                      b.ints(getTensorType(x).getShape())));
        SmallVector<Value> next = {i + 1};
        for (auto [part, whole] :
             llvm::zip(b.clone(*op, parts)->getResults(), carries.drop_front()))
          next.push_back(
              b.make<UpdateSliceOp>(whole, part, locate(part, 0, i)));
        return next;
      });
  for (auto [result, copy] :
       llvm::zip(op.getResults(), llvm::drop_begin(results)))
    define(result, copy, Place{0, 1, getTensorType(result).getDimSize(0) != 1});
}

/// Gives each sample its own state.
void Rebatcher::resizeVariables() {
  SymbolTable symbols(function->getParentOp());
  function.walk([&](WriteOp write) {
    auto variable = symbols.lookup<VariableOp>(write.getVariable());
    RankedTensorType type = variable.getTensorType();
    SmallVector<int64_t> shape(type.getShape());
    if (shape.empty() || shape[0] != change.from ||
        ShapedType::isDynamic(change.to) ||
        (variable.getInitial() && change.from != 1) ||
        !batchedVariables.insert(variable.getSymNameAttr()).second)
      return;
    shape[0] = change.to;
    variable.setType(type.clone(shape));
    if (!variable.getInitial())
      return;
    HostTensor first = *HostTensor::get(*variable.getInitial(), type);
    HostTensorBuilder all(type.clone(shape));
    for (int64_t i = 0; i < change.to * first.size(); ++i) {
      if (isa<FloatType>(type.getElementType()))
        all.setFloat(i, first.getFloat(i % first.size()));
      else
        all.setInt(i, first.getInt(i % first.size()));
    }
    variable.setInitialAttr(all.finish());
  });
}

void Rebatcher::checkOutput(Value output) {
  b.setLoc(output.getLoc());
  b.require(find(output) && !find(output)->isGuess,
            "this output has batch " + Twine(change.from) +
                " built in, and does not show which dimension that is" +
                getAdvice(change));
}

Rebatched Rebatcher::run() {
  Region body;
  Block &old = function.front(), *block = b.createBlock(&body);
  for (BlockArgument argument : old.getArguments()) {
    SmallVector<int64_t> shape(getTensorType(argument).getShape());
    std::optional<Place> place;
    if (llvm::is_contained(change.inputs, argument.getArgNumber())) {
      auto *other = llvm::find_if(
          shape, [&](int64_t size) { return size != change.from; });
      lookalikes = std::max<int64_t>(lookalikes, other - shape.begin());
      shape[0] = change.to;
      place.emplace();
    }
    define(argument,
           block->addArgument(getTensorType(argument).clone(shape),
                              argument.getLoc()),
           place);
  }
  count = get(old.getArgument(change.inputs.front())).size(0);
  resizeVariables();
  copyBlock(old);
  ValueRange outputs = old.back().getOperands();
  for (unsigned output : change.outputs)
    checkOutput(outputs[output]);
  if (b.failed())
    return failure;
  b.clone(old.back(), values);
  function.getBody().takeBody(body);
  function.setType(b.getFunctionType(block->getArgumentTypes(),
                                     block->back().getOperandTypes()));
  return Rebatched::Done;
}

Rebatched tflite::rebatch(func::FuncOp function, const BatchChange &change) {
  return Rebatcher(function, change).run();
}
