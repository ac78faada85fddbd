//===- Metadata.h - What a .tflite says of its ports ------------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_METADATA_H
#define XLAKIT_DRIVER_METADATA_H

#include "PortNotes.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::xlakit {

/// Notes on `module` what the metadata of `file`, its source, says. That goes
/// by position, and the notes go by name, so they stay true through a cut.
void readPortNotes(StringRef file, ModuleOp module);

xlart::PortNotes getPortNotes(ModuleOp module);

/// Puts the notes into the ZIP file that will end the `model.so`.
void archivePortNotes(ModuleOp module);

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_METADATA_H
