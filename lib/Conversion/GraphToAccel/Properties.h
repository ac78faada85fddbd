//===- Properties.h - What a profile can set limits on ----------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOACCEL_PROPERTIES_H
#define XLAKIT_CONVERSION_GRAPHTOACCEL_PROPERTIES_H

#include "mlir/IR/Operation.h"

#include <variant>

namespace mlir::xlakit::accel {

/// A number, or a word such as "float32", "3x3" or "true".
using Datum = std::variant<double, std::string>;

struct Property {
  enum class Kind { Number, Flag, HeightByWidth, Word };

  StringRef name;
  Kind kind;
  /// Gives one value for each tensor or axis that it concerns, and none for an
  /// op that it doesn't apply to. The op's shapes must be static.
  SmallVector<Datum> (*measure)(Operation *);
  /// The values that a word can have.
  ArrayRef<StringRef> words = {};
};

ArrayRef<Property> getProperties();

} // namespace mlir::xlakit::accel

#endif // XLAKIT_CONVERSION_GRAPHTOACCEL_PROPERTIES_H
