//===- Constants.h - Reading and making constants ---------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_CONSTANTS_H
#define XLAKIT_DIALECT_GRAPH_CONSTANTS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <memory>
#include <optional>

namespace mlir::xlakit::graph {

/// Returns the type that holds an element or a tensor in memory: a float or a
/// signless integer of whole bytes.
Type getStorageType(Type type);
RankedTensorType getStorageType(RankedTensorType type);
int64_t getElementBytes(Type elementType);
/// Returns true if stored integers of this element type have no sign.
bool isUnsigned(Type elementType);

/// A view of a constant's elements, whether inline, splat or in a blob.
class HostTensor {
public:
  /// Returns the elements of `value` if a `graph.constant` defines it.
  static std::optional<HostTensor> match(Value value);
  /// Fails if `storage` has no data, or not as much as `type` needs.
  static std::optional<HostTensor> get(ElementsAttr storage,
                                       RankedTensorType type);

  RankedTensorType getType() const { return type; }
  int64_t size() const { return type.getNumElements(); }
  bool isSplat() const { return step == 0; }
  /// Returns the stored bytes, which are one element for a splat.
  ArrayRef<char> getBytes() const { return bytes; }

  const char *getElement(int64_t i) const { return bytes.data() + i * step; }
  int64_t getInt(int64_t i) const;
  double getFloat(int64_t i) const;
  SmallVector<int64_t> getInts() const;

private:
  enum class Format { Signed, Unsigned, F32, F64, OtherFloat };
  HostTensor(RankedTensorType type, ArrayRef<char> bytes, bool splat);

  RankedTensorType type;
  ArrayRef<char> bytes;
  int64_t width, step;
  Format format;
};

/// Collects the elements of a new constant, which start as zero bytes.
class HostTensorBuilder {
public:
  /// With `splat`, element 0 stands for all.
  explicit HostTensorBuilder(RankedTensorType type, bool splat = false);

  void setInt(int64_t i, int64_t value);
  void setFloat(int64_t i, double value);
  void setElement(int64_t i, const char *element, int64_t count = 1);
  MutableArrayRef<char> getBytes() { return *bytes; }

  /// Returns the `value` attribute for a `graph.constant`.
  ElementsAttr finish();

private:
  RankedTensorType type;
  int64_t width;
  std::shared_ptr<std::vector<char>> bytes;
};

/// Returns the `value` attribute for a `graph.constant` of `type`. Large data
/// is not copied: the context keeps `owner` alive instead.
ElementsAttr wrapBytes(RankedTensorType type, ArrayRef<char> bytes,
                       std::shared_ptr<const void> owner);

/// Stores opaque bytes as a vector of i8, as `wrapBytes` does, and reads them.
ElementsAttr wrapByteArray(MLIRContext *context, ArrayRef<char> bytes,
                           std::shared_ptr<const void> owner);
std::optional<std::string> getByteArray(Attribute attribute);

/// Computes the only result of `op` from constant operands. Returns null if it
/// can't, or if that would take more than `maxBytes` of new data.
ElementsAttr evaluate(Operation *op, int64_t maxBytes);

} // namespace mlir::xlakit::graph

#endif // XLAKIT_DIALECT_GRAPH_CONSTANTS_H
