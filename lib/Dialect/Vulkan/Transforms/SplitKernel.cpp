//===- SplitKernel.cpp - Shares a sum among workgroups --------------------===//

#include "Dialect/Vulkan/Transforms/SplitKernel.h"

#include "Dialect/Vulkan/Transforms/Phases.h"
#include "Dialect/Vulkan/Transforms/Reductions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;
using utils::IteratorType;

/// Returns `op` with a new first loop and a new first dimension, over `parts`
/// equal pieces of a reduced loop.
static Value reduceParts(linalg::GenericOp op, int64_t parts) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  SmallVector<unsigned> loops = getDivisibleLoops(op);
  unsigned loop = *llvm::find_if(
      loops, [&](unsigned one) { return sizes[one] % parts == 0; });
  AffineExpr part = b.getAffineDimExpr(0), cut = b.getAffineDimExpr(loop + 1);
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (OpOperand *input : op.getDpsInputOperands()) {
    auto type = cast<RankedTensorType>(input->get().getType());
    SmallVector<int64_t> shape;
    SmallVector<AffineExpr> indices;
    SmallVector<ReassociationIndices> groups;
    AffineMap map = op.getMatchingIndexingMap(input).shiftDims(1);
    for (auto [size, index] :
         llvm::zip_equal(type.getShape(), map.getResults())) {
      groups.push_back({std::ssize(shape)});
      if (index == cut) {
        shape.push_back(parts);
        indices.push_back(part);
        groups.back().push_back(std::ssize(shape));
      }
      shape.push_back(index == cut ? size / parts : size);
      indices.push_back(index);
    }
    inputs.push_back(type.getShape() == ArrayRef(shape)
                         ? input->get()
                         : tensor::ExpandShapeOp::create(b, type.clone(shape),
                                                         input->get(), groups));
    maps.push_back(
        AffineMap::get(sizes.size() + 1, 0, indices, b.getContext()));
  }
  maps.push_back(
      op.getIndexingMapsArray().back().shiftDims(1).insertResult(part, 0));
  auto type = RankedTensorType(
      RankedTensorType::Builder(cast<RankedTensorType>(op.getType(0)))
          .insertDim(parts, 0));
  Value neutral = arith::ConstantOp::create(
      b, DenseElementsAttr::get(
             type, Attribute(*arith::getNeutralElement(findCombiner(op)))));
  SmallVector<IteratorType> kinds = op.getIteratorTypesArray();
  kinds.insert(kinds.begin(), IteratorType::parallel);
  auto partial =
      linalg::GenericOp::create(b, type, inputs, neutral, maps, kinds);
  IRMapping mapping;
  op.getRegion().cloneInto(&partial.getRegion(), mapping);
  return partial.getResult(0);
}

/// Replaces `op` by the sum of `partial` along its first dimension.
static void addUpParts(linalg::GenericOp op, Value partial) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  unsigned rank = cast<ShapedType>(op.getType(0)).getRank();
  AffineMap all = b.getMultiDimIdentityMap(rank + 1);
  AffineMap result = all.getMajorSubMap(rank);
  if (rank == 0)
    result = AffineMap::get(1, 0, b.getContext());
  SmallVector<IteratorType> kinds(rank, IteratorType::parallel);
  kinds.push_back(IteratorType::reduction);
  auto sum = linalg::GenericOp::create(
      b, op.getResultTypes(), partial, op.getDpsInits(),
      ArrayRef({result.insertResult(all.getResult(rank), 0), result}), kinds,
      [&](OpBuilder &inside, Location loc, ValueRange in) {
        linalg::YieldOp::create(inside, loc,
                                applyTo(inside, findCombiner(op), in));
      });
  IRRewriter(op).replaceOp(op, sum);
}

void vulkan::splitIntoParts(KernelOp kernel) {
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
  Schedule s = kernel.getSchedule()->getValue();
  auto first = cast<KernelOp>(b.clone(*kernel));
  linalg::GenericOp whole = getPhases(first).back().reduction;
  Value partial = reduceParts(whole, s.parts);
  first.getBody()->back().setOperand(0, partial);
  prune(first);
  s.batches *= std::exchange(s.parts, 1);
  first.setScheduleAttr(ScheduleAttr::get(b.getContext(), s));

  b.setInsertionPoint(first);
  Value buffer = memref::AllocOp::create(
      b, MemRefType::get({countPaddedBytes(partial.getType())}, b.getI8Type()));
  first.getOutputMutable().assign(buffer);
  kernel.getInputsMutable().append(buffer);
  addUpParts(getPhases(kernel).back().reduction,
             kernel.getBody()->addArgument(partial.getType(), b.getLoc()));
  prune(kernel);
  kernel.removeScheduleAttr();
}
