//===- Reductions.cpp - The form of a kernel's reduction ------------------===//

#include "Dialect/Vulkan/Transforms/Reductions.h"

#include "Dialect/Vulkan/Transforms/Reads.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

std::optional<int64_t> vulkan::getDepth(linalg::GenericOp op) {
  SmallVector<unsigned> loops;
  op.getReductionDims(loops);
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  Dim depth = 1;
  for (unsigned loop : loops)
    depth = depth * Dim::fromStatic(sizes[loop]);
  return depth.getConstant();
}

bool vulkan::canSplit(linalg::GenericOp op) {
  return getDepth(op) && findCombiner(op);
}

SmallVector<unsigned> vulkan::getDivisibleLoops(linalg::GenericOp op) {
  SmallVector<unsigned> loops;
  if (!canSplit(op) || op.hasDynamicShape() || op.hasIndexSemantics() ||
      !op.getIndexingMapsArray().back().isProjectedPermutation(true))
    return loops;
  op.getReductionDims(loops);
  for (AffineMap map : op.getIndexingMapsArray())
    for (AffineExpr index : map.getResults())
      if (!isa<AffineDimExpr>(index))
        llvm::erase_if(
            loops, [&](unsigned loop) { return index.isFunctionOfDim(loop); });
  return loops;
}

std::optional<Product> Product::match(linalg::GenericOp op) {
  Product product{{}, nullptr, findCombiner(op)};
  if (op.getNumDpsInputs() != 2 || !getDepth(op) ||
      !isa_and_present<arith::AddFOp, arith::AddIOp>(product.add))
    return std::nullopt;
  bool isSumFirst = product.add->getOperand(0) == op.getRegionOutputArgs()[0];
  product.multiply = product.add->getOperand(isSumFirst).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp, spirv::SDotOp>(
          product.multiply))
    return std::nullopt;
  for (auto [side, widening] : llvm::enumerate(product.widenings)) {
    Value factor = product.multiply->getOperand(side);
    widening = factor.getDefiningOp();
    if (isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(
            widening))
      factor = widening->getOperand(0);
    if (factor != op.getBody()->getArgument(side))
      return std::nullopt;
  }
  return product;
}

Value Product::widen(OpBuilder &b, unsigned side, Value element) const {
  return widenings[side] ? applyTo(b, widenings[side], element) : element;
}

Value Product::accumulate(OpBuilder &b, Value sum, Value lhs, Value rhs) const {
  return applyTo(b, add, {sum, applyTo(b, multiply, {lhs, rhs})});
}

Value vulkan::applyTo(OpBuilder &b, Operation *op, ValueRange operands) {
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  return copy->getResult(0);
}
