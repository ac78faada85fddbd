//===- Export.h - Writes .tflite files --------------------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TFLITE_EXPORT_H
#define XLAKIT_TARGET_TFLITE_EXPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::xlakit {

struct ExportOptions {
  /// Makes each float64 a float32, in the inputs and outputs too.
  bool narrowFloat64 = false;
};

/// Returns a `.tflite` in which each public function of `module` is a
/// signature, or null after a diagnostic. `module` stays as it is.
std::unique_ptr<llvm::MemoryBuffer>
exportTFLite(ModuleOp module, const ExportOptions &options = {});

struct TFLiteBuiltin {
  StringRef name;
  int32_t code;
};

/// Returns the operator that a graph op is written as when it stands alone.
/// Returns nothing if it takes several, or none.
std::optional<TFLiteBuiltin> getTFLiteBuiltin(Operation *op);

} // namespace mlir::xlakit

#endif // XLAKIT_TARGET_TFLITE_EXPORT_H
