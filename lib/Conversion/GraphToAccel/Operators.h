//===- Operators.h - Graph ops as a vendor's tool sees them -----*- C++ -*-===//
//
// A partition leaves as a .tflite, so profiles and deny rules speak of TFLite's
// operators. One of those may be several graph ops.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_CONVERSION_GRAPHTOACCEL_OPERATORS_H
#define XLAKIT_CONVERSION_GRAPHTOACCEL_OPERATORS_H

#include "Dialect/Graph/GraphOps.h"

namespace mlir::xlakit::accel {

/// The two kinds of RESHAPE that rules can tell apart.
constexpr StringLiteral kFlatten = "flatten", kReshape = "reshape";

/// Returns the names of TFLite's builtins, each at the position of its code.
ArrayRef<StringRef> getBuiltinNames();

/// Returns the builtin that `op` is exported as, or else its own name.
StringRef getOperatorName(Operation *op);

/// Returns the version that export gives the operator of `op`, if it has one.
std::optional<int32_t> getOperatorVersion(Operation *op);

/// Returns true if `op` is a reshape, and not a part of a larger operator.
bool isLoneReshape(Operation *op);

/// Returns `kFlatten` for a reshape that keeps the batch and puts all else in
/// the last dimension, `kReshape` for any other, and else the operator's name.
StringRef getKind(Operation *op);

/// Returns true if `name` is the operator or the kind of `op`.
bool isOperator(Operation *op, StringRef name);

/// Returns the op that `op` is only a part of, or else `op`. Parts are a node's
/// fused activation, the reads and writes of a recurrent layer's own state, and
/// the first steps of DEPTH_TO_SPACE and SPACE_TO_DEPTH.
Operation *getWhole(Operation *op);

/// Returns true if `op` is neither a part, a constant nor a terminator.
bool isWholeOperator(Operation *op);

/// Returns the operands and results that hold activations, as opposed to
/// weights, state and parameters such as a shape.
ValueRange getDataInputs(Operation *op);
ValueRange getDataOutputs(Operation *op);

/// Returns all that an operator reads, in its regions too, each once.
SetVector<Value> getAllInputs(Operation *op);

/// Returns the operator behind each use of a result, but for terminators.
SmallVector<Operation *> getReaders(Operation *op);

/// Returns `sizes` after as many ones as bring it to `rank`.
SmallVector<int64_t> padToRank(ArrayRef<int64_t> sizes, int64_t rank);

} // namespace mlir::xlakit::accel

#endif // XLAKIT_CONVERSION_GRAPHTOACCEL_OPERATORS_H
