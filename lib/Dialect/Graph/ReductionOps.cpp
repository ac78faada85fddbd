//===- ReductionOps.cpp - Ops that combine along an axis ------------------===//

#include "Dialect/Graph/OpSupport.h"

using namespace mlir;
using namespace mlir::xlakit::graph;

Shape ReduceOp::inferShape(ShapeContext &context) {
  Shape shape = context.getShape(getInput());
  if (!context.requireAxes(getAxes(), shape.size()))
    return {};
  for (int64_t axis : llvm::reverse(getAxes())) {
    if (getKeepDims())
      shape[axis] = 1;
    else
      shape.erase(shape.begin() + axis);
  }
  return shape;
}

LogicalResult ReduceOp::verify() {
  if (getType().getElementType().isInteger(1) && getKind() != ReduceKind::Min &&
      getKind() != ReduceKind::Max)
    return emitOpError("can only take the min or max of booleans");
  return success();
}

OpFoldResult ReduceOp::fold(FoldAdaptor) {
  return foldToOperand(*this, getInput(), getAxes().empty());
}

static Shape inferArgShape(ShapeContext &context, Value input, int64_t axis) {
  Shape shape = context.getShape(input);
  if (!context.requireAxes(axis, shape.size()))
    return {};
  context.require(lt(0, shape[axis]), "the axis must not be empty", {shape});
  shape.erase(shape.begin() + axis);
  return shape;
}

Shape ArgMaxOp::inferShape(ShapeContext &context) {
  return inferArgShape(context, getInput(), getAxis());
}

Shape ArgMinOp::inferShape(ShapeContext &context) {
  return inferArgShape(context, getInput(), getAxis());
}

#define GET_OP_CLASSES
#include "Dialect/Graph/ReductionOps.cpp.inc"

void GraphDialect::addReductionOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Graph/ReductionOps.cpp.inc"
      >();
}
