//===- Types.h - Element types in both directions ---------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TFLITE_TYPES_H
#define XLAKIT_TARGET_TFLITE_TYPES_H

#include "Target/TFLite/Schema_generated.h"
#include "mlir/IR/Builders.h"

namespace mlir::xlakit::tflite {

/// Returns null for a type that has no graph form.
Type getPlainType(tflite::TensorType type, Builder b);
/// A quantized type gives that of its stored integers.
tflite::TensorType getTensorCode(Type element);

} // namespace mlir::xlakit::tflite

#endif // XLAKIT_TARGET_TFLITE_TYPES_H
