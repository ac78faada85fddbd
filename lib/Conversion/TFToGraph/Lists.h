//===- Lists.h - List ops for rules -----------------------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_TFTOGRAPH_LISTS_H
#define XLAKIT_CONVERSION_TFTOGRAPH_LISTS_H

#include "Conversion/TFToGraph/Node.h"

namespace mlir::xlakit::tf {

// A `declared` shape is one as `Node::getShape` gives.

TensorType getEntryType(Value list);
Term newList(Node &n, TensorType entry, Term size);
Term newList(Node &n, Type element, Term declared, Term size);
Term getLength(Node &n, Value list);
Term resizeList(Node &n, Value list, Term size);
Term setEntries(Node &n, Value list, Term indices, Term values, bool grows);
Term getEntries(Node &n, Value list, Term indices,
                std::optional<Term> declared = std::nullopt);
/// As `getEntries` for a vector of indices, but the entries must fit
/// `declared`, and those that are unwritten take it.
Term gatherEntries(Node &n, Value list, Term indices, Term declared);
Term concatEntries(Node &n, Value list);
/// Writes consecutive runs of `lengths` rows of `values` to the entries of
/// `list`.
Term splitIntoEntries(Node &n, Value list, Term values, Term lengths,
                      bool grows);

/// Returns `list`, with unwritten entries that read as zeros of `shape`.
Term shapeUnwritten(Node &n, Value list, Term shape);
/// As `shapeUnwritten` if `declared` has every size, and else just `list`.
Term declareShape(Node &n, Value list, Term declared);
/// Requires each entry in `values`, which has `stacked` dimensions before
/// theirs, to fit `declared`.
void checkEntries(Term values, int64_t stacked, Term declared);
/// Requires `count` entries to be some, unless `declared` has every size.
void checkEmptyHasShape(Term count, Term declared);

} // namespace mlir::xlakit::tf

#endif // XLAKIT_CONVERSION_TFTOGRAPH_LISTS_H
