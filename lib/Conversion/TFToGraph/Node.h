//===- Node.h - Converts one TensorFlow node --------------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_TFTOGRAPH_NODE_H
#define XLAKIT_CONVERSION_TFTOGRAPH_NODE_H

#include "Dialect/Graph/Idioms.h"
#include "Dialect/TF/TFOps.h"

namespace mlir::xlakit::tf {

using graph::Comparison;
using graph::getRank;
using graph::getTensorType;
using graph::ReduceKind;

/// A tensor with operators that build graph ops, so that a node's meaning reads
/// as a formula. A number beside a tensor takes its element type.
class Term {
public:
  Term(graph::GraphBuilder &builder, Value value) : b(&builder), value(value) {}
  operator Value() const { return value; }

  Type getElementType() const { return getElementTypeOrSelf(value); }
  int64_t rank() const { return getRank(value); }
  /// Returns a size that may be `kDynamic`, as is any past the rank.
  int64_t staticSize(int64_t dim) const;
  /// Returns a size as an i32 scalar. A negative `dim` counts from the end.
  Term size(int64_t dim) const {
    return with(b->sizeOf(value, dim)).reshape({});
  }
  Term shape() const { return with(b->shapeOf(value)); }
  Term number(double x) const { return with(b->scalarLike(value, x)); }
  Term with(Value other) const { return {*b, other}; }

  template <typename OpTy, typename... Args>
  Term apply(Args &&...args) const {
    return with(b->make<OpTy>(value, std::forward<Args>(args)...));
  }
  Term to(Type element) const { return with(b->cast(value, element)); }
  Term reshape(ArrayRef<int64_t> shape) const {
    return with(b->reshape(value, shape));
  }
  /// Each of `parts` is a scalar or a vector of sizes.
  Term reshapeTo(ArrayRef<Term> parts) const {
    return apply<graph::ReshapeOp>(join(parts));
  }
  Term broadcastTo(ArrayRef<Term> parts) const {
    return apply<graph::BroadcastToOp>(join(parts));
  }
  Term expand(ArrayRef<int64_t> axes) const;
  Term transpose(ArrayRef<int64_t> order) const {
    return apply<graph::TransposeOp>(order);
  }
  Term slice(int64_t axis, int64_t begin, int64_t end) const {
    return with(b->sliceAxis(value, axis, begin, end));
  }
  /// The first `count` along axis 0.
  Term head(Term count) const;
  Term gather(Term indices, int64_t axis = 0) const {
    return apply<graph::GatherOp>(indices, axis);
  }
  Term reduce(ReduceKind kind, ArrayRef<int64_t> axes,
              bool keepDims = false) const {
    return with(b->reduce(kind, value, axes, keepDims));
  }
  Term reduceAll(ReduceKind kind) const { return reshape(-1).reduce(kind, 0); }
  /// The i32 vector from 0 up to this scalar.
  Term iota() const {
    return with(b->makeAs<graph::IotaOp>(b->getI32Type(), to(b->getI32Type())));
  }
  Term floor() const { return apply<graph::FloorOp>(); }
  Term abs() const { return apply<graph::AbsOp>(); }
  /// Rounds halves away from zero, as C does.
  Term round() const { return apply<graph::SignOp>() * (abs() + 0.5).floor(); }
  Term operator-() const { return apply<graph::NegOp>(); }
  Term operator!() const { return apply<graph::NotOp>(); }

  /// A tensor or a number.
  class Operand {
  public:
    Operand(const Term &term) : value(term.value) {}
    Operand(double number) : number(number) {}
    Value get(const Term &like) const {
      return value ? value : like.number(number);
    }

  private:
    Value value;
    double number = 0;
  };
  Term operator+(Operand y) const { return apply<graph::AddOp>(y.get(*this)); }
  Term operator-(Operand y) const { return apply<graph::SubOp>(y.get(*this)); }
  Term operator*(Operand y) const { return apply<graph::MulOp>(y.get(*this)); }
  Term operator/(Operand y) const { return apply<graph::DivOp>(y.get(*this)); }
  Term operator&(Term y) const { return apply<graph::AndOp>(y); }
  Term operator|(Term y) const { return apply<graph::OrOp>(y); }
  Term floorDiv(Operand y) const {
    return apply<graph::FloorDivOp>(y.get(*this));
  }
  Term min(Operand y) const { return apply<graph::MinimumOp>(y.get(*this)); }
  Term max(Operand y) const { return apply<graph::MaximumOp>(y.get(*this)); }
  Term is(Comparison predicate, Operand y) const {
    return with(b->compare(predicate, value, y.get(*this)));
  }
  Term equals(Operand y) const { return is(Comparison::EQ, y); }
  Term operator<(Operand y) const { return is(Comparison::LT, y); }
  Term operator<=(Operand y) const { return is(Comparison::LE, y); }
  Term operator>(Operand y) const { return is(Comparison::GT, y); }
  Term operator>=(Operand y) const { return is(Comparison::GE, y); }
  /// This tensor, but `other` where `condition` holds.
  Term where(Term condition, Operand other) const {
    return with(b->select(condition, other.get(*this), value));
  }

private:
  Term join(ArrayRef<Term> parts) const;

  graph::GraphBuilder *b;
  Value value;
};

using Terms = SmallVector<Term>;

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

/// These take the node's attributes, with other inputs.
Term convertConv2D(Node &node, Term input, Term filter);
Term convertMatMul(Node &node, Term lhs, Term rhs);
Term convertPool(Node &node, Term input, bool isMax);
/// The indices of the true elements, as i64 rows; a constant for a constant.
Term findTrue(Node &node, Term mask);

} // namespace mlir::xlakit::tf

#endif // XLAKIT_CONVERSION_TFTOGRAPH_NODE_H
