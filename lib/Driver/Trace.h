//===- Trace.h - Exposes a model's inner values -----------------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_TRACE_H
#define XLAKIT_DRIVER_TRACE_H

#include "Dialect/Graph/Signature.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::xlakit {

/// The values that pass between the source nodes of a module's first signature,
/// and copies of the module that return them. A loop or a branch is one node.
class Trace {
public:
  explicit Trace(ModuleOp module);

  func::FuncOp getFunction() const { return function; }
  /// In the order in which they are computed. None is a weight.
  ArrayRef<Value> getValues() const { return values; }
  const graph::Port &getPort(Value value) const {
    return ports.find(value)->second;
  }

  /// Returns the traced values and the inputs that `value` is computed from.
  SmallVector<Value> getSources(Value value) const;
  /// Returns the traced values that are needed after the op of `last`.
  SmallVector<Value> getCut(Value last) const;

  /// Returns a copy that gives `outputs`, and ends there. It takes `fed` as
  /// more inputs, which their users then read.
  OwningOpRef<ModuleOp> expose(ArrayRef<Value> outputs,
                               ArrayRef<Value> fed = {}) const;

private:
  void findValues();
  void nameValues(const graph::Signature &signature);

  func::FuncOp function;
  SmallVector<Value> values;
  DenseMap<Value, graph::Port> ports;
};

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_TRACE_H
