//===- PackWeights.cpp - Lays weights out for the kernels -----------------===//

#include "Dialect/Graph/Constants.h"
#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Dialect/Vulkan/Transforms/Passes.h"
#include "Dialect/Vulkan/Transforms/Reads.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "Dialect/Vulkan/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

template <typename T>
static SmallVector<T> moveToEnd(ArrayRef<T> items, size_t position) {
  SmallVector<T> moved(items);
  std::rotate(&moved[position], &moved[position] + 1, moved.end());
  return moved;
}

/// Views `weights` as of `type`, and makes dimension `dim` the last.
static ElementsAttr transpose(ElementsAttr weights, RankedTensorType type,
                              size_t dim) {
  graph::HostTensor source =
      graph::HostTensor::get(weights, cast<RankedTensorType>(weights.getType()))
          .value();
  ArrayRef<int64_t> shape = type.getShape();
  int64_t columns = shape[dim];
  int64_t depth = llvm::product_of(shape.drop_front(dim + 1));
  graph::HostTensorBuilder packed(type.clone(moveToEnd(shape, dim)));
  for (int64_t first = 0; first < source.size(); first += columns * depth)
    for (int64_t column = 0; column < columns; ++column)
      for (int64_t k = 0; k < depth; ++k)
        packed.setElement(first + k * columns + column,
                          source.getElement(first + column * depth + k));
  return packed.finish();
}

namespace {
struct PackWeightsPass : vulkan::impl::PackWeightsPassBase<PackWeightsPass> {
  void runOnOperation() override {
    getOperation().walk([&](linalg::GenericOp op) {
      if (std::optional<unsigned> column = getColumnLoop(op);
          column && isReduction(op))
        for (OpOperand *input : op.getDpsInputOperands())
          pack(op, *input, getAffineDimExpr(*column, &getContext()));
    });
    packed.clear();
  }

  void pack(linalg::GenericOp op, OpOperand &input, AffineExpr column) {
    auto slice = input.get().getDefiningOp<tensor::ExtractSliceOp>();
    if (slice && (slice->getNumOperands() > 1 || slice.getDroppedDims().any()))
      return;
    Value whole = slice ? slice.getSource() : input.get();
    ElementsAttr weights = getWeights(skipReshapes(whole));
    AffineMap map = op.getMatchingIndexingMap(&input);
    std::optional<unsigned> dim = map.getResultPosition(column);
    if (!weights || !dim || *dim + 1 == map.getNumResults())
      return;
    auto type = cast<RankedTensorType>(whole.getType());
    ElementsAttr &result = packed[{weights, type, *dim}];
    if (!result)
      result = transpose(weights, type, *dim);
    OpBuilder b(op);
    input.set(
        arith::ConstantOp::create(b, op.getLoc(), cast<TypedAttr>(result)));
    auto move = [&](ArrayRef<OpFoldResult> all) {
      return moveToEnd(all, *dim);
    };
    if (slice)
      input.set(tensor::ExtractSliceOp::create(
          b, op.getLoc(), input.get(), move(slice.getMixedOffsets()),
          move(slice.getMixedSizes()), move(slice.getMixedStrides())));
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps[input.getOperandNumber()] = AffineMap::get(
        map.getNumDims(), 0, moveToEnd(map.getResults(), *dim), &getContext());
    op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
  }

  /// So that a weight with several users is stored once.
  DenseMap<std::tuple<Attribute, Type, unsigned>, ElementsAttr> packed;
};
} // namespace
