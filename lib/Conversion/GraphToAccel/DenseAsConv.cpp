//===- DenseAsConv.cpp - Dense ops as convolutions ------------------------===//

#include "Conversion/GraphToAccel/Operators.h"
#include "Conversion/GraphToAccel/Rewrites.h"
#include "Dialect/Graph/GraphBuilder.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::accel;
using namespace mlir::xlakit::graph;

/// Replaces `dense` by a convolution whose window is all of `image`, which has
/// the same elements as the dense op's input. Fails if the target refuses that.
static LogicalResult replaceByConv(DenseOp dense, Value image,
                                   const Rules &rules) {
  GraphBuilder b(dense.getLoc(), dense);
  ArrayRef<int64_t> sizes = getTensorType(image).getShape();
  int64_t outputs = dense.getType().getShape().back();
  auto filter = dense.getFilter().getDefiningOp<ConstantOp>();
  RankedTensorType filterType =
      filter.getType().clone({outputs, sizes[1], sizes[2], sizes[3]});
  auto reshaped =
      ReshapeOp::create(b, filterType, filter, b.ints(filterType.getShape()));
  Value weights = b.constant(filterType, evaluate(reshaped, INT64_MAX));
  reshaped.erase();
  auto conv =
      Conv2DOp::create(b, dense.getType().clone({sizes[0], 1, 1, outputs}),
                       image, weights, dense.getBias(), Padding::Valid);
  if (rules.check(conv))
    return conv.erase(), failure();

  // A fused activation stays with its layer.
  Operation *last = dense;
  if (dense->hasOneUse() && getWhole(*dense->user_begin()) == dense)
    last = *dense->user_begin();
  Value result = conv;
  if (last != dense) {
    Operation *activation = b.clone(*last);
    activation->setOperand(0, conv);
    result = activation->getResult(0);
    result.setType(conv.getType());
  }
  last->getResult(0).replaceAllUsesWith(
      b.reshape(result, dense.getType().getShape()));
  if (last != dense)
    last->erase();
  dense.erase();
  return success();
}

void accel::rewriteDenseAsConv(Block &block, const Rules &rules) {
  for (DenseOp dense : llvm::to_vector(block.getOps<DenseOp>())) {
    RankedTensorType type = dense.getInput().getType();
    auto perAxis = dyn_cast<quant::UniformQuantizedPerAxisType>(
        getElementTypeOrSelf(dense.getFilter()));
    // A dynamic-range convolution would round its input differently.
    if (!type.hasStaticShape() || type.getNumElements() == 0 ||
        !dense.getType().hasStaticShape() ||
        !HostTensor::match(dense.getFilter()) ||
        isQuantized(dense.getFilter()) != isQuantized(dense.getInput()) ||
        (perAxis && perAxis.getQuantizedDimension() != 0) ||
        !rules.denied.findRule(dense).empty())
      continue;
    Operation *flatten = dense.getInput().getDefiningOp<ReshapeOp>();
    if (flatten && getKind(flatten) == kFlatten &&
        getRank(flatten->getOperand(0)) == 4 &&
        getTensorType(flatten->getOperand(0)).hasStaticShape() &&
        rules.denied.findRule(flatten).empty() &&
        succeeded(replaceByConv(dense, flatten->getOperand(0), rules)))
      continue;
    GraphBuilder b(flatten ? flatten->getLoc() : dense.getLoc(), dense);
    Value pixels =
        b.reshape(dense.getInput(), {-1, 1, 1, type.getShape().back()});
    std::ignore = replaceByConv(dense, pixels, rules);
  }
}
