//===- Reads.cpp - How an op reads its tensors ----------------------------===//

#include "Dialect/Vulkan/Transforms/Reads.h"

#include "Dialect/Vulkan/IR/Vulkan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::xlakit;
using vulkan::Read;

Read vulkan::getRead(tensor::ExtractOp extract) {
  MLIRContext *context = extract.getContext();
  SmallVector<AffineExpr> indices;
  for (Value index : extract.getIndices()) {
    if (auto loop = index.getDefiningOp<linalg::IndexOp>())
      indices.push_back(getAffineDimExpr(loop.getDim(), context));
    else if (std::optional<int64_t> constant = getConstantIntValue(index))
      indices.push_back(getAffineConstantExpr(*constant, context));
    else
      return {extract.getTensor(), {}};
  }
  unsigned loops =
      cast<linalg::GenericOp>(extract->getParentOp()).getNumLoops();
  return {extract.getTensor(), AffineMap::get(loops, 0, indices, context)};
}

AffineMap vulkan::dropUnitLoops(AffineMap map, ArrayRef<int64_t> loops) {
  SmallVector<AffineExpr> indices;
  for (auto [loop, size] : llvm::enumerate(loops))
    indices.push_back(size == 1 ? getAffineConstantExpr(0, map.getContext())
                                : getAffineDimExpr(loop, map.getContext()));
  return map.replaceDimsAndSymbols(indices, {}, loops.size(), 0);
}

SmallVector<Read> vulkan::getReads(linalg::GenericOp op) {
  SmallVector<Read> reads;
  for (OpOperand &operand : op->getOpOperands())
    if (op.payloadUsesValueFromOperand(&operand) &&
        !(isReduction(op) && op.isDpsInit(&operand)))
      reads.push_back({operand.get(), op.getMatchingIndexingMap(&operand)});
  for (auto extract : op.getBody()->getOps<tensor::ExtractOp>())
    reads.push_back(getRead(extract));
  return reads;
}

/// Returns the loop that runs over each dimension longer than 1, if one does.
static std::optional<SmallVector<unsigned>> getLoops(const Read &read,
                                                     ArrayRef<int64_t> loops) {
  if (!read.map)
    return std::nullopt;
  SmallVector<unsigned> found;
  for (auto [index, size] :
       llvm::zip_equal(read.map.getResults(),
                       cast<ShapedType>(read.tensor.getType()).getShape())) {
    if (size == 1)
      continue;
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (!loop || loops[loop.getPosition()] != size ||
        llvm::is_contained(found, loop.getPosition()))
      return std::nullopt;
    found.push_back(loop.getPosition());
  }
  return found;
}

bool vulkan::isPermutation(const Read &read, ArrayRef<int64_t> loops) {
  std::optional<SmallVector<unsigned>> found = getLoops(read, loops);
  return found && found->size() == loops.size() - llvm::count(loops, 1);
}

bool vulkan::isInOrder(const Read &read, ArrayRef<int64_t> loops) {
  return isPermutation(read, loops) && llvm::is_sorted(*getLoops(read, loops));
}

bool vulkan::coversAll(const Read &read, ArrayRef<int64_t> loops) {
  return getLoops(read, loops).has_value();
}

std::optional<unsigned> vulkan::getColumnLoop(linalg::GenericOp op) {
  std::optional<SmallVector<unsigned>> found =
      getLoops({op.getResult(0), op.getIndexingMapsArray().back()},
               op.getStaticLoopRanges());
  if (!found || found->empty())
    return std::nullopt;
  return found->back();
}

int64_t vulkan::countScalarOps(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return isa<tensor::InsertSliceOp>(op) ? 4 : 0;
  return llvm::count_if(*generic.getBody(), [](Operation &inner) {
    return !isa<arith::ConstantOp, linalg::IndexOp>(inner);
  });
}

bool vulkan::canScatter(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  if (!generic || generic.getNumDpsInputs() != 1 || isReduction(op) ||
      generic.getBody()->getOperations().size() != 1 ||
      generic.getBody()->back().getOperand(0) !=
          generic.getBody()->getArgument(0) ||
      generic.hasDynamicShape() || generic.getNumLoops() == 0)
    return false;
  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  auto type = cast<ShapedType>(generic.getType(0));
  return maps[0].isPermutation() && maps[1].isIdentity() &&
         (type.getElementTypeBitWidth() >= 32 ||
          (maps[0].getResults().back() == maps[1].getResults().back() &&
           type.getShape().back() % kLanes == 0));
}

bool vulkan::isReduction(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  return generic && generic.getNumReductionLoops() > 0;
}

bool vulkan::hasCheck(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic && !generic.getBody()->getOps<CheckOp>().empty();
}

bool vulkan::isReshape(Operation *op) {
  return isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                         tensor::CastOp>(op);
}

Value vulkan::skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

ElementsAttr vulkan::getWeights(Value tensor) {
  auto op = tensor.getDefiningOp<arith::ConstantOp>();
  auto elements = op ? dyn_cast<ElementsAttr>(op.getValue()) : nullptr;
  return isa_and_present<SplatElementsAttr>(elements) ? nullptr : elements;
}
