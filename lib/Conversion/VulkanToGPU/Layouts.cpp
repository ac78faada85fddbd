//===- Layouts.cpp - The sizes and strides of a kernel's tensors ----------===//

#include "Conversion/VulkanToGPU/Layouts.h"

#include "Dialect/Exec/Utils/LoopNests.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

/// A size is cut to the `most` that it can rightly be, which bounds the loops.
Dim Layouts::toSize(OpFoldResult size, Dim most, ScalarGetter getScalar) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return *constant;
  isDynamic = true;
  return b.confineSize(getScalar(cast<Value>(size)),
                       b.toPosition(most).getMax());
}

void Layouts::addSlice(OffsetSizeAndStrideOpInterface op, Value whole,
                       ScalarGetter getScalar) {
  Shape sizes, steps;
  for (auto [size, step, most] : llvm::zip_equal(
           op.getMixedSizes(), op.getMixedStrides(), getSizes(whole))) {
    sizes.push_back(toSize(size, most, getScalar));
    steps.push_back(toSize(step, most, getScalar));
  }
  slices[op] = {get(whole).slice(sizes, steps), steps};
}

Shape Layouts::getLoopSizes(linalg::GenericOp op) const {
  Shape all;
  for (Value operand : op->getOperands())
    llvm::append_range(all, getSizes(operand));
  return xlakit::getLoopSizes(op, all);
}

/// Returns the sizes of a result whose type does not have them all.
Shape Layouts::findSizes(Operation *op, ScalarGetter getScalar) {
  Shape sizes;
  auto append = [&](ArrayRef<OpFoldResult> mixed, Dim most) {
    for (OpFoldResult size : mixed)
      sizes.push_back(toSize(size, most, getScalar));
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](tensor::EmptyOp empty) {
        append(empty.getMixedSizes(), INT32_MAX);
      })
      .Case([&](tensor::ExpandShapeOp expand) {
        append(expand.getMixedOutputShape(),
               getProduct(getSizes(expand.getSrc())));
      })
      .Case([&](tensor::CollapseShapeOp collapse) {
        for (ArrayRef<int64_t> group : collapse.getReassociationIndices())
          sizes.push_back(getProduct(
              getSizes(collapse.getSrc()).slice(group.front(), group.size())));
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        llvm::SmallBitVector dropped = slice.getDroppedDims();
        for (auto [dim, size] : llvm::enumerate(getSlice(op).layout.sizes))
          if (!dropped[dim])
            sizes.push_back(size);
      })
      .Case([&](linalg::GenericOp generic) {
        // The inputs' sizes have closer bounds than an empty tensor's.
        Shape loops = getLoopSizes(generic);
        sizes.assign(getSizes(generic.getOutputs()[0]));
        for (auto [size, index] : llvm::zip_equal(
                 sizes, generic.getIndexingMapsArray().back().getResults()))
          if (auto loop = dyn_cast<AffineDimExpr>(index))
            size = loops[loop.getPosition()];
      })
      .Case([&](DestinationStyleOpInterface update) {
        sizes.assign(getSizes(update.getDpsInits()[0]));
      })
      .Case([&](tensor::CastOp cast) {
        sizes.assign(getSizes(cast.getSource()));
      })
      .DefaultUnreachable("fusion admits no other op");
  return sizes;
}

void Layouts::build(Block &body, ScalarGetter getScalar) {
  auto add = [&](Value value) {
    auto type = dyn_cast<ShapedType>(value.getType());
    Shape sizes;
    if (type && type.hasStaticShape())
      sizes = llvm::to_vector_of<Dim, 4>(type.getShape());
    else if (type)
      sizes = findSizes(value.getDefiningOp(), getScalar);
    layouts[value] = Layout::getDense(sizes);
  };
  llvm::for_each(body.getArguments(), add);
  for (Operation &op : body) {
    if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op))
      addSlice(extract, extract.getSource(), getScalar);
    if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
      addSlice(insert, insert.getDest(), getScalar);
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      for (auto [operand, map] :
           llvm::zip_equal(op.getOpOperands(), generic.getIndexingMapsArray()))
        if (isLinear(map))
          views[&operand] = get(operand.get()).through(map);
    llvm::for_each(op.getResults(), add);
  }
}

Position Layouts::locate(OpOperand &operand, ArrayRef<Position> loops) {
  if (auto view = views.find(&operand); view != views.end())
    return b.locate(view->second, loops);
  auto op = cast<linalg::GenericOp>(operand.getOwner());
  return b.locate(get(operand.get()),
                  b.apply(op.getMatchingIndexingMap(&operand), loops));
}

bool Layouts::areOneLoop(OpOperand &operand, ArrayRef<unsigned> loops,
                         ArrayRef<Dim> sizes) const {
  auto view = views.find(&operand);
  if (view == views.end() || isDynamic)
    return false;
  ArrayRef<Dim> strides = view->second.strides;
  Dim next = strides[loops.back()];
  for (auto [loop, size] : llvm::reverse(llvm::zip_equal(loops, sizes))) {
    if (!size.isKnownEqual(1) && !strides[loop].isKnownEqual(next))
      return false;
    next = next * size;
  }
  return true;
}
