//===- Node.cpp - Converts one TensorFlow node ----------------------------===//

#include "Conversion/TFToGraph/Node.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tf;

SmallVector<Value> Node::getInputs(size_t begin, size_t end) const {
  return llvm::map_to_vector(op->getOperands().slice(begin, end - begin),
                             lookUp);
}

std::optional<Node> Node::getProducer(size_t input,
                                      ArrayRef<StringRef> types) const {
  Operation *producer = op->getOperand(input).getDefiningOp();
  if (!llvm::is_contained(types, getNodeType(producer)))
    return std::nullopt;
  return Node(b, producer, lookUp);
}

int64_t Node::getInt(StringRef name, std::optional<int64_t> fallback) const {
  if (auto attribute = op->getAttrOfType<IntegerAttr>(name))
    return attribute.getValue().getSExtValue();
  b.require(fallback.has_value(), "the attribute '" + name + "' is missing");
  return fallback.value_or(0);
}

double Node::getFloat(StringRef name, double fallback) const {
  auto attribute = op->getAttrOfType<FloatAttr>(name);
  return attribute ? attribute.getValueAsDouble() : fallback;
}

bool Node::getBool(StringRef name, bool fallback) const {
  return getInt(name, fallback) != 0;
}

StringRef Node::getString(StringRef name, StringRef fallback) const {
  auto attribute = op->getAttrOfType<StringAttr>(name);
  return attribute ? attribute.getValue() : fallback;
}

SmallVector<int64_t> Node::getInts(StringRef name,
                                   ArrayRef<int64_t> fallback) const {
  auto attribute = op->getAttrOfType<DenseI64ArrayAttr>(name);
  return SmallVector<int64_t>(attribute ? attribute.asArrayRef() : fallback);
}

Type Node::getType(StringRef name, Type fallback) const {
  auto attribute = op->getAttrOfType<TypeAttr>(name);
  if (attribute && attribute.getValue().isIntOrFloat())
    return attribute.getValue();
  b.require(fallback && !op->hasAttr(name),
            "'" + name + "' must be a real or boolean type, but is " +
                getString(name, "missing"));
  return fallback ? fallback : b.getF32Type();
}

Terms RuleSet::toTerms(Node &node, ValueRange values) {
  return llvm::map_to_vector(values,
                             [&](Value value) { return node.term(value); });
}
