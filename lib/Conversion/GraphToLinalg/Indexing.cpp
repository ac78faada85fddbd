//===- Indexing.cpp - Lowers ops that pick elements by position -----------===//

#include "Conversion/GraphToLinalg/Arithmetic.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

template <typename SliceLikeOp>
static Value lowerSlice(Lowering &l, SliceLikeOp op) {
  SmallVector<Span> spans = op.getSpans(l);
  Value input = l.get(op.getInput());
  if (llvm::all_of(spans, [](const Span &span) { return span.stride > 0; }))
    return l.reshape(l.slice(input, spans), l.shape);
  auto sizes =
      llvm::map_to_vector(spans, [](const Span &span) { return span.size; });
  Value reversed = l.generate(sizes, l.element, [&](Shape at) {
    for (auto [index, span] : llvm::zip_equal(at, spans))
      index = span.offset + index * span.stride;
    return l.extract(input, at);
  });
  return l.reshape(reversed, l.shape);
}

/// Checks `indices` before they are used, so that kernels never fail.
static void requireInRange(Lowering &l, Value indices, Dim extent) {
  Arithmetic a(l, indices);
  std::optional<HostTensor> constant = HostTensor::match(indices);
  auto isInRange = [&](int64_t i) {
    return static_cast<uint64_t>(constant->getInt(i)) <
           static_cast<uint64_t>(extent.toStatic());
  };
  if (constant && extent.getConstant() &&
      llvm::all_of(llvm::seq(constant->isSplat() ? 1 : constant->size()),
                   isInRange))
    return;
  Value limit = l.toIndex(extent);
  l.requireAll(
      l.get(indices),
      [&](Value index) -> Value {
        return arith::CmpIOp::create(l, arith::CmpIPredicate::ult,
                                     l.toIndex(a.toIndex(index)), limit);
      },
      extent.getConstant()
          ? "an index is outside [0, " + std::to_string(extent.toStatic()) + ")"
          : "an index is outside the input");
}

static Value lowerGather(Lowering &l, GatherOp op) {
  int64_t axis = op.getAxis(), batchDims = op.getBatchDims();
  int64_t indexDims = getRank(op.getIndices()) - batchDims;
  requireInRange(l, op.getIndices(), l.getShape(op.getInput())[axis]);
  Arithmetic a(l, op.getIndices());
  return l.generate(l.shape, l.element, [&](Shape at) {
    Shape indexAt(ArrayRef(at).take_front(batchDims));
    llvm::append_range(indexAt, ArrayRef(at).slice(axis, indexDims));
    Dim index = a.toIndex(l.extract(l.get(op.getIndices()), indexAt));
    at.insert(at.erase(at.begin() + axis, at.begin() + axis + indexDims),
              index);
    return l.extract(l.get(op.getInput()), at);
  });
}

void xlakit::addIndexingLowerings(LoweringSet &set) {
  set.add<SliceOp>(lowerSlice<SliceOp>);
  set.add<StridedSliceOp>(lowerSlice<StridedSliceOp>);
  set.add<GatherOp>(lowerGather);
}
