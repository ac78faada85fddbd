//===- StandardOps.h - Tells TensorFlow's ops from users' -------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_TF_STANDARDOPS_H
#define XLAKIT_DIALECT_TF_STANDARDOPS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::xlakit::tf {

/// Holds for each op that TensorFlow itself has, whether supported or not.
bool isStandardOp(llvm::StringRef type);

/// On a custom node in a function, which names an output by its argument: those
/// references, such as "out:0", for each result.
constexpr llvm::StringLiteral kOutputNamesAttr = "_output_names";
/// On a custom node: the shapes that the model records, or a unit where it has
/// none.
constexpr llvm::StringLiteral kOutputShapesAttr = "_output_shapes";

} // namespace mlir::xlakit::tf

#endif // XLAKIT_DIALECT_TF_STANDARDOPS_H
