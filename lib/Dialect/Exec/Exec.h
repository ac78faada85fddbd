//===- Exec.h - What host code asks of the runtime --------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_EXEC_EXEC_H
#define XLAKIT_DIALECT_EXEC_EXEC_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/Pass.h"

#include "Dialect/Exec/ExecDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/Exec/ExecTypes.h.inc"

#define GET_OP_CLASSES
#include "Dialect/Exec/Exec.h.inc"

namespace mlir::xlakit::exec {

/// Upstream's canonicalizer, less what is too slow for a loop of many carries.
std::unique_ptr<Pass> createCleanUpPass();

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Dialect/Exec/Passes.h.inc"

} // namespace mlir::xlakit::exec

#endif // XLAKIT_DIALECT_EXEC_EXEC_H
