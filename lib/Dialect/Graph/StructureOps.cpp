//===- StructureOps.cpp - Constants and control flow ----------------------===//

#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/OpSupport.h"

using namespace mlir;
using namespace mlir::xlakit::graph;

//===----------------------------------------------------------------------===//
// ConstantOp
//===----------------------------------------------------------------------===//

static void printStoredValue(OpAsmPrinter &printer, ConstantOp op,
                             ElementsAttr value, Type type) {
  // Booleans are stored as bytes, but read better as what they are.
  auto dense = dyn_cast<DenseElementsAttr>(value);
  Type element = getElementTypeOrSelf(type);
  if (dense && element.isInteger(1))
    value = dense.mapValues(
        element, [](const APInt &byte) { return APInt(1, !byte.isZero()); });
  printer << value;
  if (value.getType() != type)
    printer << " as " << type;
}

static ParseResult parseStoredValue(OpAsmParser &parser, ElementsAttr &value,
                                    Type &type) {
  if (parser.parseAttribute(value))
    return failure();
  type = value.getType();
  auto dense = dyn_cast<DenseElementsAttr>(value);
  if (dense && dense.getElementType().isInteger(1))
    value = dense.mapValues(parser.getBuilder().getI8Type(),
                            [](const APInt &bit) { return bit.zext(8); });
  if (succeeded(parser.parseOptionalKeyword("as")))
    return parser.parseType(type);
  return success();
}

LogicalResult ConstantOp::verify() {
  if (getValue().getType() != getStorageType(getType()))
    return emitOpError("must be stored as ")
           << getStorageType(getType()) << ", but is stored as "
           << getValue().getType();
  Dim elements = getProduct(Shape(getType().getShape()));
  if (lt(kMaxElements, elements).is(1))
    return emitOpError("must have at most 2^36 elements");
  auto perAxis =
      dyn_cast<quant::UniformQuantizedPerAxisType>(getType().getElementType());
  if (perAxis && (perAxis.getQuantizedDimension() >= getType().getRank() ||
                  getType().getDimSize(perAxis.getQuantizedDimension()) !=
                      std::ssize(perAxis.getScales())))
    return emitOpError("needs one scale for each slice along dimension ")
           << perAxis.getQuantizedDimension();
  if (isa<DenseElementsAttr>(getValue()))
    return success();
  auto resource = dyn_cast<DenseResourceElementsAttr>(getValue());
  if (!resource)
    return emitOpError("must be dense, or a dense resource");
  // IR printed with its resources elided is valid, though it can't be compiled.
  if (resource.getRawHandle().getBlob() && !HostTensor::match(getResult()))
    return emitOpError("needs ")
           << elements.toStatic() * getElementBytes(getType().getElementType())
           << " bytes, but its blob has " << resource.getData().size();
  return success();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

/// Returns true if every value of type `from` is also one of type `to`.
static bool fitsIn(Type from, Type to) {
  auto source = dyn_cast<RankedTensorType>(from);
  auto target = dyn_cast<RankedTensorType>(to);
  if (!source || !target)
    return from == to;
  return source.getElementType() == target.getElementType() &&
         llvm::equal(source.getShape(), target.getShape(),
                     [](int64_t a, int64_t b) {
                       return a == b || ShapedType::isDynamic(b);
                     });
}

static LogicalResult verifyFlow(Operation *op, TypeRange from, TypeRange to,
                                StringRef what) {
  if (from.size() != to.size())
    return op->emitOpError("expects ") << to.size() << " values from " << what
                                       << ", but gets " << from.size();
  for (auto [index, source, target] : llvm::enumerate(from, to))
    if (!fitsIn(source, target))
      return op->emitOpError("expects value ")
             << index << " from " << what << " to fit " << target
             << ", but it is " << source;
  return success();
}

static LogicalResult verifyYield(Region &region, TypeRange to, StringRef what) {
  auto yield = dyn_cast<YieldOp>(region.front().back());
  if (!yield)
    return region.getParentOp()->emitOpError("expects ")
           << what << " to end in 'graph.yield'";
  return verifyFlow(region.getParentOp(), yield.getOperandTypes(), to, what);
}

static std::optional<bool> getConstantPredicate(Value predicate) {
  if (std::optional<HostTensor> constant = HostTensor::match(predicate))
    return constant->getInt(0) != 0;
  return std::nullopt;
}

LogicalResult IfOp::verifyRegions() {
  if (failed(
          verifyYield(getThenRegion(), getResultTypes(), "the first branch")))
    return failure();
  return verifyYield(getElseRegion(), getResultTypes(), "the second branch");
}

LogicalResult IfOp::canonicalize(IfOp op, PatternRewriter &rewriter) {
  std::optional<bool> taken = getConstantPredicate(op.getCondition());
  if (!taken)
    return failure();
  Block &block = (*taken ? op.getThenRegion() : op.getElseRegion()).front();
  Operation *yield = block.getTerminator();
  // Narrowing a type is for `--refine-shapes`, which updates the users too.
  if (yield->getOperandTypes() != op.getResultTypes())
    return failure();
  rewriter.inlineBlockBefore(&block, op);
  rewriter.replaceOp(op, yield->getOperands());
  rewriter.eraseOp(yield);
  return success();
}

LogicalResult WhileOp::verifyRegions() {
  for (Region *region : getRegions())
    if (region->getArgumentTypes() != getResultTypes())
      return emitOpError("expects both regions to take the result types");
  Type predicate = RankedTensorType::get({}, IntegerType::get(getContext(), 1));
  if (failed(verifyFlow(*this, getOperandTypes(), getResultTypes(),
                        "the entry")) ||
      failed(verifyYield(getCondRegion(), predicate, "the condition")))
    return failure();
  return verifyYield(getBodyRegion(), getResultTypes(), "the body");
}

LogicalResult AssertOp::canonicalize(AssertOp op, PatternRewriter &rewriter) {
  if (getConstantPredicate(op.getCondition()) != true)
    return failure();
  rewriter.eraseOp(op);
  return success();
}

#define GET_OP_CLASSES
#include "Dialect/Graph/StructureOps.cpp.inc"

void GraphDialect::addStructureOps() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/Graph/StructureOps.cpp.inc"
      >();
}
