//===- Node.h - Converts one TensorFlow node --------------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_TFTOGRAPH_NODE_H
#define XLAKIT_CONVERSION_TFTOGRAPH_NODE_H

#include "Dialect/Graph/Idioms.h"
#include "Dialect/TF/TFOps.h"
#include "Support/Formulas.h"

namespace mlir::xlakit {
class CustomOpCatalog;
} // namespace mlir::xlakit

namespace mlir::xlakit::tf {

/// A node's converted inputs and its attributes. An attribute that is missing
/// and has no default fails the builder.
class Node {
public:
  Node(graph::GraphBuilder &builder, Operation *op,
       function_ref<Value(Value)> lookUp)
      : b(builder), op(op), type(getNodeType(op)), lookUp(lookUp) {}

  Term operator[](size_t input) const {
    return term(lookUp(op->getOperand(input)));
  }
  size_t size() const { return op->getNumOperands(); }
  SmallVector<Value> getInputs(size_t begin, size_t end) const;
  /// Returns the node that computes an input, if it is one of `types`.
  std::optional<Node> getProducer(size_t input,
                                  ArrayRef<StringRef> types) const;
  Term term(Value value) const { return {b, value}; }
  Term ints(ArrayRef<int64_t> values) const { return term(b.ints(values)); }
  Term scalar(Type element, double value) const {
    return term(b.splat(element, value));
  }

  int64_t getInt(StringRef name,
                 std::optional<int64_t> fallback = std::nullopt) const;
  double getFloat(StringRef name, double fallback) const;
  bool getBool(StringRef name, bool fallback = false) const;
  StringRef getString(StringRef name, StringRef fallback = "") const;
  SmallVector<int64_t> getInts(StringRef name,
                               ArrayRef<int64_t> fallback = {}) const;
  Type getType(StringRef name, Type fallback = nullptr) const;
  bool isChannelsFirst() const {
    return getString("data_format").starts_with("NC");
  }

  SmallVector<int64_t> getConstants(size_t input, const Twine &role) const {
    return b.getConstantInts((*this)[input], role);
  }
  /// Reads a constant input as an axis of `rank` dimensions.
  int64_t getAxis(size_t input, int64_t rank) const {
    return b.resolveAxis(b.getConstantInt((*this)[input], "the axis"), rank);
  }

  graph::GraphBuilder &b;
  Operation *op;
  StringRef type;

private:
  function_ref<Value(Value)> lookUp;
};

struct Rule {
  /// One letter for each input: `t` is a tensor, a digit one of that rank, `l`
  /// a list, `a` either, and `_` is not read. `*` repeats the letter before it.
  StringRef inputs;
  std::function<Terms(Node &)> convert;
};

class RuleSet {
public:
  /// Has `convert` give the result or results of the space-separated `types`.
  template <typename Convert>
  void add(StringRef types, StringRef inputs, Convert convert) {
    for (StringRef type : llvm::split(types, ' '))
      rules[type] = {inputs, [convert](Node &node) {
                       return toTerms(node, convert(node));
                     }};
  }

  llvm::StringMap<Rule> rules;

private:
  static Terms toTerms(Node &, Terms terms) { return terms; }
  static Terms toTerms(Node &node, ValueRange values);
  static Terms toTerms(Node &node, const SmallVector<Value> &values) {
    return toTerms(node, ValueRange(values));
  }
  static Terms toTerms(Node &node, Value value) { return {node.term(value)}; }
  static Terms toTerms(Node &, Term term) { return {term}; }
};

void addMathRules(RuleSet &set);
void addArrayRules(RuleSet &set);
void addIndexingRules(RuleSet &set);
void addNetworkRules(RuleSet &set);
void addImageRules(RuleSet &set);
void addSequenceRules(RuleSet &set);
void addQuantizationRules(RuleSet &set);

/// For a node with results, and tensors as its inputs.
SmallVector<Value> convertCustom(Node &node, CustomOpCatalog &catalog);

/// These take the node's attributes, with other inputs.
Term convertConv2D(Node &node, Term input, Term filter);
Term convertMatMul(Node &node, Term lhs, Term rhs);
Term convertPool(Node &node, Term input, bool isMax);

} // namespace mlir::xlakit::tf

#endif // XLAKIT_CONVERSION_TFTOGRAPH_NODE_H
