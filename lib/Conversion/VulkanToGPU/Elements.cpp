//===- Elements.cpp - Computes single elements of tensors -----------------===//

#include "Conversion/VulkanToGPU/Elements.h"

#include "Dialect/Vulkan/Transforms/Reads.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

/// One run of the body of a `linalg.generic`, or of the ops outside any.
struct Elements::Iteration {
  linalg::GenericOp op = nullptr;
  ArrayRef<Position> loops = {};
  function_ref<Value(OpOperand &)> getArgument = nullptr;
  const Position *at = nullptr;
  IRMapping scalars = {};
};

Elements::Elements(KernelBuilder &builder, KernelOp kernel,
                   ArrayRef<Place> places)
    : b(builder), places(places), layouts(builder) {
  Iteration outside;
  layouts.build(*kernel.getBody(),
                [&](Value size) { return getScalar(size, outside); });
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

/// Returns `index` as a position, if it is linear in the loops.
std::optional<Position> Elements::getIndex(Value index, Iteration &iteration) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  if (auto loop = index.getDefiningOp<linalg::IndexOp>())
    return iteration.loops[loop.getDim()];
  return b.parse(index,
                 [&](Value operand) { return getIndex(operand, iteration); });
}

/// Whatever the indices turn out to be, this reads inside the tensor.
Value Elements::extract(tensor::ExtractOp op, Iteration &iteration) {
  // A fused reduction's element is known only under this very position.
  if (iteration.at && op.getTensor().getType().hasStaticShape() &&
      isInOrder(getRead(op), iteration.op.getStaticLoopRanges()))
    return get(op.getTensor(), *iteration.at);
  const Layout &layout = layouts.get(op.getTensor());
  Positions indices;
  for (auto [index, size] : llvm::zip_equal(op.getIndices(), layout.sizes)) {
    std::optional<Position> linear = getIndex(index, iteration);
    indices.push_back(linear ? b.confine(*linear, size)
                             : b.confine(getScalar(index, iteration), size));
  }
  return get(op.getTensor(), b.locate(layout, indices));
}

Value Elements::getScalar(Value scalar, Iteration &iteration) {
  if (Value known = iteration.scalars.lookupOrNull(scalar))
    return known;
  Operation *op = scalar.getDefiningOp();
  auto build = [&](Iteration &in) -> Value {
    if (auto loop = dyn_cast<linalg::IndexOp>(op))
      return b.materialize(in.loops[loop.getDim()]);
    if (auto read = dyn_cast<tensor::ExtractOp>(op))
      return extract(read, in);
    for (Value operand : op->getOperands())
      getScalar(operand, in);
    return b.clone(*op, in.scalars)
        ->getResult(cast<OpResult>(scalar).getResultNumber());
  };
  Value value;
  if (!op) {
    value = iteration.getArgument(
        *iteration.op.getMatchingOpOperand(cast<BlockArgument>(scalar)));
  } else if (isa<KernelOp>(op->getParentOp()) || isa<arith::ConstantOp>(op)) {
    Iteration outside;
    value = b.once(scalar.getAsOpaquePointer(), 0, 0,
                   [&] { return build(outside); });
  } else {
    value = build(iteration);
  }
  iteration.scalars.map(scalar, value);
  return value;
}

Value Elements::evaluate(linalg::GenericOp op, ArrayRef<Position> loops,
                         function_ref<Value(OpOperand &)> getArgument,
                         const Position *at) {
  Iteration iteration{op, loops, getArgument, at};
  for (CheckOp check : op.getBody()->getOps<CheckOp>()) {
    Value holds = getScalar(check.getCondition(), iteration);
    Value none = b.number(b.getI32Type(), vulkan::abi::kNoFailure);
    Value own = arith::SelectOp::create(
        b, holds, none, b.number(b.getI32Type(), check.getNumber()));
    failure = failure ? arith::MinUIOp::create(b, failure, own) : own;
  }
  return getScalar(op.getBody()->back().getOperand(0), iteration);
}

void Elements::reportChecks() {
  if (!failure)
    return;
  Value none = b.number(b.getI32Type(), vulkan::abi::kNoFailure);
  b.when(arith::CmpIOp::create(b, arith::CmpIPredicate::ne, failure, none),
         [&] { b.storeMin(places.back(), failure); });
  failure = nullptr;
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

Positions Elements::findIteration(linalg::GenericOp op, const Position &at) {
  Positions loops(op.getNumLoops());
  for (auto [expression, index] :
       llvm::zip_equal(op.getIndexingMapsArray().back().getResults(),
                       b.delinearize(at, layouts.getSizes(op.getResult(0)))))
    if (auto loop = dyn_cast<AffineDimExpr>(expression))
      loops[loop.getPosition()] = index;
  return loops;
}

Value Elements::read(OpOperand &operand, ArrayRef<Position> loops) {
  return get(operand.get(), layouts.locate(operand, loops));
}

Value Elements::compute(ShareOp op, const Position &at) {
  Schedule s = op.getSchedule()->getValue();
  auto [row, column] = b.divide(at, s.columns);
  row = b.divide(b.divide(row, s.rows).second, s.getBlockRows()).second;
  return b.loadShared(shared.at(op), op.getType().getElementType(),
                      row * s.columns + column);
}

Value Elements::compute(WordsOp op, const Position &at) {
  if (auto input = dyn_cast<BlockArgument>(skipReshapes(op.getBytes())))
    return b.load(places[input.getArgNumber()], b.getI32Type(), at);
  SmallVector<Value> bytes;
  for (int64_t lane = 0; lane < kLanes; ++lane)
    bytes.push_back(get(op.getBytes(), at * kLanes + lane));
  return b.pack(bytes).front();
}

Value Elements::compute(linalg::GenericOp op, const Position &at) {
  assert(!isReduction(op) && "a reduction's elements must have been set");
  Positions loops = findIteration(op, at);
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  return evaluate(
      op, loops,
      [&](OpOperand &operand) {
        return isInOrder({operand.get(), op.getMatchingIndexingMap(&operand)},
                         sizes)
                   ? get(operand.get(), at)
                   : read(operand, loops);
      },
      &at);
}

/// An offset that is known only at run time is moved so that the slice fits.
Positions Elements::getOffsets(OffsetSizeAndStrideOpInterface slice,
                               Value whole) {
  Positions offsets;
  Iteration outside;
  const auto &[part, steps] = layouts.getSlice(slice);
  for (auto [offset, size, step, limit] :
       llvm::zip_equal(slice.getMixedOffsets(), part.sizes, steps,
                       layouts.getSizes(whole))) {
    std::optional<int64_t> constant = getConstantIntValue(offset);
    offsets.push_back(constant
                          ? *constant
                          : b.confine(getScalar(cast<Value>(offset), outside),
                                      limit - (size - 1) * step));
  }
  return offsets;
}

Value Elements::compute(tensor::ExtractSliceOp op, const Position &at) {
  Value whole = op.getSource();
  const Layout &part = layouts.getSlice(op).layout;
  Position inPart = b.locate(part, b.delinearize(at, part.sizes));
  return find(whole,
              b.locate(layouts.get(whole), getOffsets(op, whole)) + inPart);
}

Value Elements::compute(tensor::InsertSliceOp op, const Position &at) {
  const auto &[part, steps] = layouts.getSlice(op);
  ArrayRef<Dim> shape = layouts.getSizes(op.getDest());
  Positions indices = b.delinearize(at, shape);
  Value outside = find(op.getDest(), at), isInside;
  for (auto [index, offset, size, stride, whole] : llvm::zip_equal(
           indices, getOffsets(op, op.getDest()), part.sizes, steps, shape)) {
    if (size.isKnownEqual(whole))
      continue;
    auto [step, between] = b.divide(index - offset, stride);
    isInside = b.both(isInside, b.isWithin(between, 1));
    isInside = b.both(isInside, b.isWithin(step, size));
    index = b.confine(step, size);
  }
  Value inside =
      get(op.getSource(), b.locate(Layout::getDense(part.sizes), indices));
  if (!outside || !isInside)
    return inside;
  return arith::SelectOp::create(b, isInside, inside, outside);
}

Value Elements::load(BlockArgument input, Position at) {
  auto type = cast<ShapedType>(input.getType());
  // Run-time sizes may disagree with each other, or leave a tensor empty.
  if (layouts.hasRunTimeSizes() && !b.isAlwaysWithin(at, type.getNumElements()))
    at = b.confine(at, type.getNumElements());
  return b.load(places[input.getArgNumber()], type.getElementType(), at);
}

Value Elements::find(Value tensor, const Position &at) {
  tensor = skipReshapes(tensor);
  return b.once(tensor.getAsOpaquePointer(), 0, at, [&] {
    if (auto input = dyn_cast<BlockArgument>(tensor))
      return load(input, at);
    return llvm::TypeSwitch<Operation *, Value>(tensor.getDefiningOp())
        .Case<linalg::GenericOp, tensor::ExtractSliceOp, tensor::InsertSliceOp,
              ShareOp, WordsOp>([&](auto op) { return compute(op, at); })
        .Case([&](linalg::FillOp op) {
          Iteration outside;
          return getScalar(op.getInputs()[0], outside);
        })
        .Case([&](arith::ConstantOp op) {
          return arith::ConstantOp::create(
              b, cast<SplatElementsAttr>(op.getValue())
                     .getSplatValue<TypedAttr>());
        })
        .Case([](tensor::EmptyOp) { return nullptr; })
        .DefaultUnreachable("fusion admits no other op");
  });
}

Value Elements::get(Value tensor, const Position &at) {
  Value element = find(tensor, at);
  return element ? element : b.number(getElementTypeOrSelf(tensor), 0);
}

void Elements::set(Value tensor, const Position &at, Value element) {
  b.once(tensor.getAsOpaquePointer(), 0, at, [&] { return element; });
}
