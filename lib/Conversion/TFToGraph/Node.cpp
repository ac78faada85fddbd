//===- Node.cpp - Converts one TensorFlow node ----------------------------===//

#include "Conversion/TFToGraph/Node.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tf;

SmallVector<Value> Node::getInputs(size_t begin, size_t end) const {
  return llvm::map_to_vector(llvm::seq(begin, end),
                             [&](size_t i) -> Value { return (*this)[i]; });
}

std::optional<Node> Node::getProducer(size_t input,
                                      ArrayRef<StringRef> types) const {
  Operation *producer = op->getOperand(input).getDefiningOp();
  if (!llvm::is_contained(types, getNodeType(producer)))
    return std::nullopt;
  return Node(b, producer, environment);
}

int64_t Node::getInt(StringRef name, std::optional<int64_t> fallback) const {
  if (auto attribute = get<IntegerAttr>(name))
    return attribute.getValue().getSExtValue();
  b.require(fallback.has_value(), "the attribute '" + name + "' is missing");
  return fallback.value_or(0);
}

double Node::getFloat(StringRef name, double fallback) const {
  auto attribute = get<FloatAttr>(name);
  return attribute ? attribute.getValueAsDouble() : fallback;
}

bool Node::getBool(StringRef name, bool fallback) const {
  return getInt(name, fallback) != 0;
}

StringRef Node::getString(StringRef name, StringRef fallback) const {
  auto attribute = get<StringAttr>(name);
  return attribute ? attribute.getValue() : fallback;
}

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) const {
  StringRef choice = getString(name, choices.front());
  if (llvm::is_contained(choices, choice))
    return choice;
  b.require(false, "'" + name + "' is '" + choice.take_front(40) +
                       "', but must be one of '" + llvm::join(choices, "', '") +
                       "'");
  return choices.front();
}

NamedAttrList Node::getAll() const {
  for (NamedAttribute attribute : op->getAttrs())
    read.push_back(attribute.getName());
  return op->getAttrDictionary();
}

bool Node::isChannelsFirst() const {
  return getChoice("data_format", {"NHWC", "NCHW", "NDHWC", "NCDHW"})
      .starts_with("NC");
}

SmallVector<int64_t> Node::getInts(StringRef name) const {
  auto attribute = get<DenseI64ArrayAttr>(name);
  return SmallVector<int64_t>(attribute ? attribute.asArrayRef()
                                        : ArrayRef<int64_t>());
}

Term Node::getShape(StringRef name) const {
  return op->hasAttr(name) ? ints(getInts(name)) : scalar(b.getI32Type(), -1);
}

Type Node::getType(StringRef name, Type fallback) const {
  auto attribute = get<TypeAttr>(name);
  if (attribute && attribute.getValue().isIntOrFloat())
    return attribute.getValue();
  b.require(fallback && !op->hasAttr(name),
            "'" + name + "' must be a real or boolean type, but is " +
                getString(name, "missing"));
  return fallback ? fallback : b.getF32Type();
}

void tf::checkShape(Term shape, Term declared, const Twine &message) {
  graph::GraphBuilder &b = shape.builder();
  if (declared.rank() != 1 || ShapedType::isDynamic(declared.staticSize(0)) ||
      !b.require(declared.staticSize(0) == shape.staticSize(0), message))
    return;
  for (int64_t dim = 0; dim < shape.staticSize(0); ++dim) {
    Term wanted = declared.slice(0, dim, dim + 1).to(b.getI32Type());
    std::optional<graph::HostTensor> known = graph::HostTensor::match(wanted);
    if (known && known->getInt(0) < 0)
      continue;
    Term fits = shape.slice(0, dim, dim + 1).equals(wanted);
    b.check(known ? fits : fits | (wanted < 0), message);
  }
}

Terms RuleSet::toTerms(Node &node, ValueRange values) {
  return llvm::map_to_vector(values,
                             [&](Value value) { return node.term(value); });
}
