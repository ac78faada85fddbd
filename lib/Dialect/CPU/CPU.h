//===- CPU.h - Register-tiled kernels ---------------------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_CPU_CPU_H
#define XLAKIT_DIALECT_CPU_CPU_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/Pass.h"

namespace mlir::xlakit::cpu {
LogicalResult verifyEpilogue(Operation *op);
} // namespace mlir::xlakit::cpu

#include "Dialect/CPU/CPUDialect.h.inc"
#include "Dialect/CPU/CPUInterfaces.h.inc"

#define GET_OP_CLASSES
#include "Dialect/CPU/CPU.h.inc"

namespace mlir::xlakit::cpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Dialect/CPU/Passes.h.inc"

} // namespace mlir::xlakit::cpu

#endif // XLAKIT_DIALECT_CPU_CPU_H
