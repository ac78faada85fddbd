//===- WriteInPlace.cpp - Computes a tensor where it is inserted ----------===//
//
// Upstream's empty-tensor elimination needs the destination to exist before the
// op that fills it. A pad or a concat makes its own afterwards.
//
//===----------------------------------------------------------------------===//

#include "Dialect/CPU/IR/CPU.h"
#include "Dialect/CPU/Transforms/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::xlakit::cpu {
#define GEN_PASS_DEF_WRITEINPLACEPASS
#include "Dialect/CPU/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::cpu

using namespace mlir;
using namespace mlir::xlakit;

/// Returns true if `tensor` is new, and is being put together from parts. Any
/// other might be read by the producer, and bufferization would then copy it.
static bool isUnderConstruction(Value tensor) {
  while (auto insert = tensor.getDefiningOp<tensor::InsertSliceOp>())
    tensor = insert.getDest();
  return tensor.getDefiningOp<tensor::EmptyOp>();
}

/// If `outer` inserts a new tensor that is put together from parts, as a pad of
/// a concat does, inserts those parts instead.
static void insertParts(tensor::InsertSliceOp outer) {
  auto isPlain = [](tensor::InsertSliceOp insert) {
    return insert.getOffsets().empty() && insert.getStrides().empty() &&
           insert.getSourceType().getRank() == insert.getType().getRank();
  };
  SmallVector<tensor::InsertSliceOp> parts;
  Value source = outer.getSource();
  while (auto part = source.getDefiningOp<tensor::InsertSliceOp>()) {
    if (!part->hasOneUse() || part->getBlock() != outer->getBlock() ||
        !isPlain(part))
      return;
    source = parts.emplace_back(part).getDest();
  }
  if (parts.empty() || !source.getDefiningOp<tensor::EmptyOp>() ||
      !isPlain(outer) || !outer.hasUnitStride() ||
      !isUnderConstruction(outer.getDest()))
    return;
  Value whole = outer.getDest();
  for (tensor::InsertSliceOp part : llvm::reverse(parts)) {
    SmallVector<int64_t> offsets(part.getStaticOffsets());
    for (auto [offset, more] : llvm::zip(offsets, outer.getStaticOffsets()))
      offset += more;
    part->moveBefore(outer);
    part.setStaticOffsets(offsets);
    part.getDestMutable().assign(whole);
    whole = part.getResult();
    whole.setType(outer.getType());
  }
  outer.replaceAllUsesWith(whole);
  outer.erase();
}

static void writeInPlace(tensor::InsertSliceOp insert) {
  auto producer =
      insert.getSource().getDefiningOp<DestinationStyleOpInterface>();
  if (!isa_and_present<cpu::KernelOp, linalg::GenericOp>(
          producer.getOperation()) ||
      producer->getNumResults() != 1 || !producer->hasOneUse() ||
      producer->getBlock() != insert->getBlock() ||
      !producer.getDpsInits()[0].getDefiningOp<tensor::EmptyOp>() ||
      !isUnderConstruction(insert.getDest()))
    return;
  producer->moveBefore(insert);
  OpBuilder b(producer);
  producer.setDpsInitOperand(0, tensor::ExtractSliceOp::create(
                                    b, insert.getLoc(), insert.getSourceType(),
                                    insert.getDest(), insert.getMixedOffsets(),
                                    insert.getMixedSizes(),
                                    insert.getMixedStrides()));
}

namespace {
struct WriteInPlacePass : cpu::impl::WriteInPlacePassBase<WriteInPlacePass> {
  void runOnOperation() override {
    getOperation().walk(insertParts);
    getOperation().walk(writeInPlace);
  }
};
} // namespace
