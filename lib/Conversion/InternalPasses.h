//===- InternalPasses.h - Steps of --lower-to-cpu ---------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_INTERNALPASSES_H
#define XLAKIT_CONVERSION_INTERNALPASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::xlakit {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Conversion/InternalPasses.h.inc"

} // namespace mlir::xlakit

#endif // XLAKIT_CONVERSION_INTERNALPASSES_H
