//===- Passes.h - Passes over the graph dialect -----------------*- C++ -*-===//

#ifndef XLAKIT_TRANSFORMS_PASSES_H
#define XLAKIT_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::xlakit {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Transforms/Passes.h.inc"

} // namespace mlir::xlakit

#endif // XLAKIT_TRANSFORMS_PASSES_H
