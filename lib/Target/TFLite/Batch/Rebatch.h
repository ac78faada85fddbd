//===- Rebatch.h - Gives a model another batch ------------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TFLITE_BATCH_REBATCH_H
#define XLAKIT_TARGET_TFLITE_BATCH_REBATCH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::xlakit::tflite {

/// A new size for the first dimension of some inputs.
struct BatchChange {
  /// `to` may be dynamic.
  int64_t from, to;
  SmallVector<unsigned> inputs;
  /// The outputs that the file computes from those inputs.
  SmallVector<unsigned> outputs;
};

enum class Rebatched {
  Done,
  /// An op works across the first dimension, which may be no batch at all.
  Mixes,
  /// An op has constants that hold only for the old batch.
  BakedIn
};

/// Rewrites `function`, which is as the file has it, so that each sample of the
/// new batch gets the results that it got before. Unless that is done, there is
/// a diagnostic, and the function is of no more use.
Rebatched rebatch(func::FuncOp function, const BatchChange &change);

} // namespace mlir::xlakit::tflite

#endif // XLAKIT_TARGET_TFLITE_BATCH_REBATCH_H
