//===- ListFacts.h - How a function uses its lists --------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_TFTOGRAPH_LISTFACTS_H
#define XLAKIT_CONVERSION_TFTOGRAPH_LISTFACTS_H

#include "Dialect/TF/TFOps.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::xlakit::tf {

/// The values that stand for a TensorArray.
enum class Part {
  /// The list itself.
  Entries,
  /// A list that says of each entry whether it was written or read.
  Marks,
  /// The shape that all entries must have, once one is written.
  Shape
};
/// The array is named by its TensorArrayV3 node.
using ArrayPart = std::pair<Operation *, Part>;

/// Returns the TensorArrayV3 node whose handle `op` takes, or null.
Operation *getArray(Operation *op);
bool isArrayWrite(Operation *op);
/// Holds for an attribute that is a shape with every size.
bool isDefinedShape(Attribute shape);

/// Finds which checks the lists of a structured function need, so that the
/// usual loop over an array has none.
class ListFacts {
public:
  explicit ListFacts(Operation *function);

  bool has(ArrayPart part) const { return parts.contains(part); }
  /// Returns what a `tf.if` or `tf.while` changes of the arrays outside it.
  ArrayRef<ArrayPart> getChanges(Operation *op) const;

  /// Returns the node that made a TensorList, if there is one such node and the
  /// list is ever read.
  Operation *getOrigin(Value list) const;

private:
  void addArray(Operation *array, ArrayRef<Operation *> users);
  void traceLists(Block &block);

  DenseSet<ArrayPart> parts;
  DenseMap<Operation *, SetVector<ArrayPart>> changes;
  DenseMap<Value, Operation *> origins;
  /// Origins whose list is read, and those that a loop may replace by another.
  DenseSet<Operation *> read, replaced;
};

} // namespace mlir::xlakit::tf

#endif // XLAKIT_CONVERSION_TFTOGRAPH_LISTFACTS_H
