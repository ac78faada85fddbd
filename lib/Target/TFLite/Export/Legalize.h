//===- Legalize.h - Leaves only ops that are builtins -----------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TFLITE_EXPORT_LEGALIZE_H
#define XLAKIT_TARGET_TFLITE_EXPORT_LEGALIZE_H

#include "Support/Term.h"
#include "Target/TFLite/Export.h"

namespace mlir::xlakit::tflite {

/// Rewrites `module` until each op is one operator that LiteRT has a kernel
/// for. One error lists the ops for which that fails.
LogicalResult legalize(ModuleOp module, const ExportOptions &options);

/// Replaces each list by tensors.
LogicalResult lowerLists(ModuleOp module);

/// Returns null if it has no formula for `op`.
Value expandMovement(graph::GraphBuilder &b, Operation *op);

/// Returns the variable that only carries `state` of a recurrent op over to its
/// next run as `next`, and starts as zeros. LiteRT calls that a variable
/// tensor.
graph::VariableOp getOwnVariable(Value state, Value next);

} // namespace mlir::xlakit::tflite

#endif // XLAKIT_TARGET_TFLITE_EXPORT_LEGALIZE_H
