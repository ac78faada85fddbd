//===- Variables.h - A model's state, as it is read -------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TFLITE_VARIABLES_H
#define XLAKIT_TARGET_TFLITE_VARIABLES_H

#include "Dialect/Graph/GraphBuilder.h"

#include <map>

namespace mlir::xlakit::tflite {

/// Makes a `graph.variable` for each resource variable and each variable
/// tensor. A handle is a constant, which numbers the variable.
class Variables {
public:
  explicit Variables(ModuleOp module) : symbols(module) {}

  /// A variable tensor's `container` is one that no resource can have.
  Value getHandle(graph::GraphBuilder &b, StringRef container, StringRef name);

  /// The first use gives a variable its type. For a read, that is `declared`.
  Value read(graph::GraphBuilder &b, Value handle, RankedTensorType declared);
  void write(graph::GraphBuilder &b, Value handle, Value value);

  /// What is written during `build` becomes the variables' initial values.
  void initialize(function_ref<void()> build);

private:
  /// Returns null after a diagnostic.
  graph::VariableOp find(graph::GraphBuilder &b, Value handle,
                         RankedTensorType type);

  SymbolTable symbols;
  std::map<std::pair<std::string, std::string>, size_t> numbers;
  SmallVector<std::pair<std::string, graph::VariableOp>> variables;
  bool isInitializing = false;
};

} // namespace mlir::xlakit::tflite

#endif // XLAKIT_TARGET_TFLITE_VARIABLES_H
