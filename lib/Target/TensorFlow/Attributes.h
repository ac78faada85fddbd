//===- Attributes.h - TensorFlow's values as attributes ---------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TENSORFLOW_ATTRIBUTES_H
#define XLAKIT_TARGET_TENSORFLOW_ATTRIBUTES_H

#include "Target/TensorFlow/Formats.pb.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::xlakit::tensorflow {

/// Returns null for what is not a real number or a boolean. Quantized types are
/// plain integers, because their ranges travel as separate tensors.
Type getElementType(DataType type, MLIRContext *context);

/// Returns nothing for an unknown rank.
std::optional<SmallVector<int64_t>> getShape(const TensorShapeProto &shape);

/// Returns null, after a diagnostic, unless the shape is static and in limits.
RankedTensorType getConstantType(Type element, const TensorShapeProto &shape,
                                 Location loc);

/// Returns the symbol for a function of the library.
std::string getFunctionSymbol(StringRef name);

/// Converts the attributes of `node`. Large constants stay in the proto, which
/// `owner` keeps alive. Those stored as repeats add to `expandedBytes`.
FailureOr<NamedAttrList>
convertAttributes(const NodeDef &node, Location loc,
                  const std::shared_ptr<const void> &owner,
                  int64_t &expandedBytes);

} // namespace mlir::xlakit::tensorflow

#endif // XLAKIT_TARGET_TENSORFLOW_ATTRIBUTES_H
