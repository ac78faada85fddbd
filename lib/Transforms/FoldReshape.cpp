//===- FoldReshape.cpp - Absorbs reshapes into layers ---------------------===//

#include "Dialect/Graph/FoldedReshapes.h"
#include "Dialect/Graph/GraphBuilder.h"
#include "Transforms/Passes.h"

namespace mlir::xlakit {
#define GEN_PASS_DEF_FOLDRESHAPEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::xlakit

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

using Sizes = SmallVector<int64_t>;

static ArrayRef<int64_t> getSizes(Value tensor) {
  return getTensorType(tensor).getShape();
}

static bool isPerAxis(Value tensor) {
  return isa<quant::UniformQuantizedPerAxisType>(getElementTypeOrSelf(tensor));
}

/// Returns the shape that `reshape` gives, with -1 for each dynamic size.
static Sizes getNewShape(Operation *reshape) {
  ShapeContext context;
  Shape inferred = cast<ShapeFunction>(reshape).inferShape(context);
  Sizes shape;
  for (auto [declared, size] :
       llvm::zip_equal(getSizes(reshape->getResult(0)), inferred))
    shape.push_back(ShapedType::isStatic(declared)
                        ? declared
                        : size.getConstant().value_or(-1));
  return shape;
}

/// Returns why the constant `shape` can't stand for `reshape`, or nothing.
static StringRef findObstacle(Operation *reshape, ArrayRef<int64_t> shape) {
  Value input = reshape->getOperand(0);
  if (llvm::count(shape, -1) > 1)
    return "more than one of its sizes is dynamic";
  if (llvm::is_contained(shape, 0))
    return "it has no elements";
  if (isPerAxis(input))
    return "its scales belong to an axis";
  auto squeeze = dyn_cast<SqueezeOp>(reshape);
  if (squeeze && llvm::any_of(squeeze.getAxes(), [&](int64_t axis) {
        return getSizes(input)[axis] != 1;
      }))
    return "it must check at run time that a size is 1";
  return "";
}

static bool hasConstantShape(Operation *op) {
  return isReshape(op) && findObstacle(op, getNewShape(op)).empty();
}

//===----------------------------------------------------------------------===//
// Moving through elementwise ops
//===----------------------------------------------------------------------===//

namespace {
/// Says of a value that it could be computed in the shape `before`, which was
/// that of `source`, and then be given `shape`, as the node at `loc` asked.
struct Origin {
  Value source;
  ArrayRef<int64_t> before;
  Sizes shape;
  Location loc;
};
using Origins = DenseMap<Value, Origin>;
} // namespace

static bool agree(const Origin &a, const Origin &b) {
  // Two dynamic sizes may differ, and then broadcast.
  return a.shape == b.shape &&
         (a.source == b.source ||
          (ShapedType::isStaticShape(a.before) && a.before == b.before));
}

/// Returns the shape in which an operand that was not reshaped meets the same
/// elements before the reshape as it does after.
static std::optional<Sizes> getShapeBefore(Value operand,
                                           const Origin &origin) {
  RankedTensorType type = getTensorType(operand);
  ArrayRef<int64_t> before = origin.before, after = origin.shape;
  if (!type.hasStaticShape() || type.getRank() > std::ssize(after))
    return std::nullopt;
  int64_t count = type.getNumElements();
  bool isPerChannel = !before.empty() && type.getRank() > 0 &&
                      llvm::all_equal({count, type.getShape().back(),
                                       before.back(), after.back()});
  bool broadcasts = count == 1 || isPerChannel;
  if (broadcasts && type.getRank() <= std::ssize(before))
    return Sizes(type.getShape());
  // Anything but a constant would need a reshape of its own.
  if (!HostTensor::match(operand))
    return std::nullopt;
  if (broadcasts)
    return Sizes(before.empty() ? 0 : 1, count);
  if (type.getShape() == after && ShapedType::isStaticShape(before))
    return Sizes(before);
  return std::nullopt;
}

/// Returns the origin that the result of `op` shares with its operands.
static std::optional<Origin> findOrigin(Operation *op, const Origins &origins) {
  // Many kernels and NPUs stop at this rank.
  constexpr size_t kUsualRank = 4;
  if (!op->hasTrait<trait::Broadcasting>() || isPerAxis(op->getResult(0)) ||
      llvm::any_of(op->getOperands(), isPerAxis))
    return std::nullopt;
  for (Value candidate : op->getOperands()) {
    auto found = origins.find(candidate);
    if (found == origins.end())
      continue;
    const Origin &origin = found->second;
    auto fits = [&](Value operand) {
      auto own = origins.find(operand);
      return own == origins.end() ? getShapeBefore(operand, origin).has_value()
                                  : agree(own->second, origin);
    };
    if (origin.before.size() <= std::max(kUsualRank, origin.shape.size()) &&
        llvm::all_of(op->getOperands(), fits))
      return origin;
  }
  return std::nullopt;
}

/// Builds a reshape that keeps its type, since users were verified against it.
static Value buildReshape(GraphBuilder &b, Type type, Value input,
                          ArrayRef<int64_t> shape) {
  return ReshapeOp::create(b, type, input, b.ints(shape));
}

/// Makes `op`, whose operands are reshapes by now, come before the reshape.
static void swapWithReshape(Operation *op, Origins &origins) {
  Value result = op->getResult(0);
  Origin origin = origins.at(result);
  GraphBuilder b(op->getLoc(), op);
  for (OpOperand &use : op->getOpOperands()) {
    Value operand = use.get();
    if (origins.contains(operand)) {
      use.set(operand.getDefiningOp()->getOperand(0));
      continue;
    }
    Sizes shape = *getShapeBefore(operand, origin);
    if (ArrayRef(shape) != getSizes(operand))
      use.set(b.reshape(operand, shape));
  }
  b.setInsertionPointAfter(op);
  b.setLoc(origin.loc);
  Value reshaped = buildReshape(b, result.getType(), result, origin.shape);
  result.replaceAllUsesExcept(reshaped, reshaped.getDefiningOp());
  result.setType(getTensorType(result).clone(origin.before));
  origins.erase(result);
  origins.try_emplace(reshaped, origin);
}

static void sinkReshapes(Operation *root) {
  Origins origins;
  SmallVector<Operation *> movable;
  root->walk([&](Operation *op) {
    if (hasConstantShape(op)) {
      origins.try_emplace(op->getResult(0),
                          Origin{op->getOperand(0), getSizes(op->getOperand(0)),
                                 getNewShape(op), op->getLoc()});
    } else if (std::optional<Origin> origin = findOrigin(op, origins)) {
      origins.try_emplace(op->getResult(0), *origin);
      movable.push_back(op);
    }
  });
  SetVector<Operation *> worthwhile;
  for (Operation *op : llvm::reverse(movable))
    if (llvm::any_of(op->getUses(), [&](OpOperand &use) {
          Operation *user = use.getOwner();
          return worthwhile.contains(user) ||
                 (use.getOperandNumber() == 0 &&
                  (canFoldReshape(user) || hasConstantShape(user)));
        }))
      worthwhile.insert(op);
  for (Operation *op : llvm::reverse(worthwhile))
    swapWithReshape(op, origins);
}

//===----------------------------------------------------------------------===//
// Folding
//===----------------------------------------------------------------------===//

/// Replaces the end of a chain by a constant, by one reshape, or by nothing.
static void shortenChain(Operation *reshape) {
  if (!hasConstantShape(reshape))
    return;
  Value input = reshape->getOperand(0), result = reshape->getResult(0);
  GraphBuilder b(reshape->getLoc(), reshape);
  if (getTensorType(result).hasStaticShape() && HostTensor::match(input))
    if (ElementsAttr data = evaluate(reshape, INT64_MAX))
      return result.replaceAllUsesWith(b.constant(getTensorType(result), data));
  Operation *producer = input.getDefiningOp();
  bool isChain = hasConstantShape(producer);
  if (isChain) {
    input = producer->getOperand(0);
    b.setLoc(b.getFusedLoc({reshape->getLoc(), producer->getLoc()}));
  }
  Sizes shape = getNewShape(reshape);
  if (input.getType() == result.getType() &&
      getTensorType(result).getNumDynamicDims() ==
          static_cast<size_t>(llvm::count(shape, -1)))
    result.replaceAllUsesWith(input);
  else if (isChain)
    result.replaceAllUsesWith(buildReshape(b, result.getType(), input, shape));
}

/// A dense op takes each row on its own, so it can absorb a reshape of any
/// number of dynamic sizes if the rows get those back afterwards.
static void absorbAsRows(DenseOp dense, ReshapeOp reshape) {
  RankedTensorType filter = dense.getFilter().getType(), type = dense.getType();
  if (!filter.hasStaticShape() || filter.getNumElements() == 0 ||
      isPerAxis(reshape) || isPerAxis(dense))
    return;
  int64_t outputs = filter.getDimSize(0), depth = filter.getDimSize(1);
  if (getSizes(reshape).back() != depth && type.getRank() != 2)
    return;
  foldReshape(dense, reshape.getInput(), {-1, depth}, reshape.getLoc());
  if (type.getRank() == 2)
    return;
  GraphBuilder b(reshape.getLoc(), dense->getNextNode());
  Value sizes = reshape.getShape();
  Value shape =
      b.concat({b.sliceAxis(sizes, 0, 0, type.getRank() - 1),
                b.cast(b.ints(outputs), getElementTypeOrSelf(sizes))});
  auto after = ReshapeOp::create(b, type, dense, shape);
  dense.getResult().replaceAllUsesExcept(after, after);
  dense.getResult().setType(type.clone({ShapedType::kDynamic, outputs}));
}

static void absorbReshape(Operation *layer) {
  Operation *reshape = layer->getOperand(0).getDefiningOp();
  if (!isReshape(reshape))
    return;
  Sizes shape(getFoldedReshape(layer));
  if (shape.empty())
    shape = getNewShape(reshape);
  if (findObstacle(reshape, shape).empty())
    foldReshape(layer, reshape->getOperand(0), shape, reshape->getLoc());
  else if (isa<DenseOp>(layer) && isa<ReshapeOp>(reshape) &&
           llvm::count(shape, -1) > 1)
    absorbAsRows(cast<DenseOp>(layer), cast<ReshapeOp>(reshape));
}

/// Erases the unused reshapes and constants, and what only they needed.
static void eraseLeftovers(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<ShapeFunction, ConstantOp>(op))
      ops.push_back(op);
  });
  DenseSet<Operation *> orphans;
  for (Operation *op : llvm::reverse(ops)) {
    if (!op->use_empty() ||
        !(isReshape(op) || isa<ConstantOp>(op) || orphans.contains(op)))
      continue;
    for (Value operand : op->getOperands())
      orphans.insert(operand.getDefiningOp());
    op->erase();
  }
}

static void explain(Operation *reshape) {
  InFlightDiagnostic remark = emitRemark(reshape->getLoc())
                              << reshape->getName().stripDialect()
                              << " is not folded: ";
  if (StringRef why = findObstacle(reshape, getNewShape(reshape));
      !why.empty()) {
    remark << why;
    return;
  }
  Operation *user = *reshape->user_begin();
  StringRef name = user->getName().stripDialect();
  if (user->hasTrait<OpTrait::IsTerminator>())
    remark << "it is a result";
  else if (canFoldReshape(user))
    remark << "it gives " << name << " its weights, not its input";
  else if (user->hasTrait<trait::Broadcasting>())
    remark << "it can't reach a convolution or dense op through " << name;
  else
    remark << "it feeds " << name << ", which can't absorb it";
}

namespace {
struct FoldReshapePass : xlakit::impl::FoldReshapePassBase<FoldReshapePass> {
  void runOnOperation() override {
    Operation *root = getOperation();
    root->walk(shortenChain);
    eraseLeftovers(root);
    sinkReshapes(root);
    root->walk(shortenChain);
    root->walk([](Operation *op) {
      if (canFoldReshape(op))
        absorbReshape(op);
    });
    eraseLeftovers(root);
    root->walk([](Operation *op) {
      if (isReshape(op))
        explain(op);
    });
  }
};
} // namespace
