//===- Lists.cpp - List ops for rules -------------------------------------===//

#include "Conversion/TFToGraph/Lists.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tf;

static mlir::TensorType toEntryType(Node &n, Type element, Value declared) {
  std::optional<Shape> sizes =
      getRank(declared) == 1 ? getKnownValues(declared) : std::nullopt;
  if (!sizes)
    return UnrankedTensorType::get(element);
  SmallVector<int64_t> dims = toStatic(*sizes);
  for (int64_t &size : dims)
    size = size < 0 ? ShapedType::kDynamic : size;
  n.b.require(isWithinLimits(dims), "the list's entries are too large");
  return RankedTensorType::get(dims, element);
}

template <typename OpTy, typename... Args>
static Term build(Node &n, Type declared, Args... args) {
  return n.term(n.b.finish(OpTy::create(n.b, declared, args...))[0]);
}

mlir::TensorType tf::getEntryType(Value list) {
  return cast<graph::ListType>(list.getType()).getEntryType();
}

Term tf::newList(Node &n, mlir::TensorType entry, Term size) {
  return build<ListNewOp>(n, graph::ListType::get(n.b.getContext(), entry),
                          size.reshape({}));
}

Term tf::getLength(Node &n, Value list) {
  return build<ListSizeOp>(n, RankedTensorType::get({}, n.b.getI32Type()),
                           list);
}

Term tf::setEntries(Node &n, Value list, Term indices, Term values,
                    bool grows) {
  return build<ListSetOp>(n, list.getType(), list, indices, values, grows);
}

Term tf::newList(Node &n, Type element, Term declared, Term size) {
  return declareShape(n, newList(n, toEntryType(n, element, declared), size),
                      declared);
}

Term tf::resizeList(Node &n, Value list, Term size) {
  return build<ListResizeOp>(n, list.getType(), list, size);
}

/// Returns the entry type of `list`, or failing that the declared one.
static RankedTensorType findEntryType(Node &n, Value list,
                                      std::optional<Term> declared) {
  mlir::TensorType entry = getEntryType(list);
  if (!entry.hasRank() && declared)
    entry = toEntryType(n, entry.getElementType(), *declared);
  if (!n.b.require(entry.hasRank(), "it reads a list that has no declared "
                                    "element shape, before any write"))
    return RankedTensorType::get({}, entry.getElementType());
  return cast<RankedTensorType>(entry);
}

Term tf::getEntries(Node &n, Value list, Term indices,
                    std::optional<Term> declared) {
  RankedTensorType entry = findEntryType(n, list, declared);
  SmallVector<int64_t> sizes(getTensorType(indices).getShape());
  llvm::append_range(sizes, entry.getShape());
  return build<ListGetOp>(n, entry.clone(sizes), list, indices);
}

Term tf::gatherEntries(Node &n, Value list, Term indices, Term declared) {
  Term entries =
      getEntries(n, declareShape(n, list, declared), indices, declared);
  checkEntries(entries, 1, declared);
  return entries;
}

Term tf::concatEntries(Node &n, Value list) {
  RankedTensorType entry = findEntryType(n, list, std::nullopt);
  SmallVector<int64_t> sizes(entry.getShape());
  if (!sizes.empty())
    sizes[0] = ShapedType::kDynamic;
  return build<ListConcatOp>(n, entry.clone(sizes), list);
}

Term tf::splitIntoEntries(Node &n, Value list, Term values, Term lengths,
                          bool grows) {
  lengths = lengths.to(n.b.getI32Type());
  n.b.check(lengths.reduce(ReduceKind::Sum, 0).equals(values.size(0)) &
                (lengths >= 0).reduce(ReduceKind::Min, 0),
            "the lengths must add up to the rows");
  Term zero = lengths.number(0);
  return n.term(n.b.loop(
      {list, zero, zero},
      [&](ValueRange carries) -> Value {
        return n.term(carries[1]) < lengths.size(0);
      },
      [&](ValueRange carries) -> SmallVector<Value> {
        Term index = n.term(carries[1]), first = n.term(carries[2]),
             length = lengths.gather(index);
        return {setEntries(n, carries[0], index,
                           values.gather(length.iota() + first), grows),
                index + 1, first + length};
      })[0]);
}

/// A list remembers the shape that was last written to it.
Term tf::shapeUnwritten(Node &n, Value list, Term shape) {
  Term length = getLength(n, list),
       zeros =
           n.scalar(getEntryType(list).getElementType(), 0).broadcastTo(shape);
  return resizeList(n, setEntries(n, list, length, zeros, true), length);
}

Term tf::declareShape(Node &n, Value list, Term declared) {
  std::optional<Shape> sizes =
      declared.rank() == 1 ? getKnownValues(declared) : std::nullopt;
  if (n.b.failed() || !sizes || getEntryType(list).hasStaticShape() ||
      llvm::any_of(*sizes,
                   [](Dim size) { return size.getConstant().value_or(0) < 0; }))
    return n.term(list);
  Value result = n.b.branch(
      (declared >= 0).reduce(ReduceKind::Min, 0),
      [&] { return SmallVector<Value>{shapeUnwritten(n, list, declared)}; },
      [&] { return SmallVector<Value>{list}; })[0];
  return n.term(result ? result : list);
}

void tf::checkEntries(Term values, int64_t stacked, Term declared) {
  if (declared.rank() == 1)
    checkShape(values.shape().slice(0, stacked, values.rank()), declared,
               "an entry does not have the list's element shape");
}

void tf::checkEmptyHasShape(Term count, Term declared) {
  Term isKnown = count > 0;
  if (declared.rank() == 1) {
    Term isDefined = (declared >= 0).reduce(ReduceKind::Min, 0);
    std::optional<HostTensor> known = HostTensor::match(isDefined);
    if (known && known->getInt(0) != 0)
      return;
    if (!known)
      isKnown = isKnown | isDefined;
  }
  count.builder().check(
      isKnown, "there are no entries, and the element shape is unknown");
}
