//===- AccelOps.h - The accel dialect ---------------------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_ACCEL_ACCELOPS_H
#define XLAKIT_DIALECT_ACCEL_ACCELOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Dialect/Accel/AccelOpsDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/Accel/AccelOpsAttrs.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Accel/AccelOps.h.inc"

namespace mlir::xlakit::accel {

/// Returns why `op` stays on the host, or null.
RefusalAttr getRefusal(Operation *op);

/// Puts each partition's ops in its place, so that any back end can run them.
void inlinePartitions(Operation *root);

} // namespace mlir::xlakit::accel

#endif // XLAKIT_DIALECT_ACCEL_ACCELOPS_H
