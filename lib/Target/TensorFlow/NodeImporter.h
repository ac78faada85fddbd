//===- NodeImporter.h - Builds functions of tf ops --------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TENSORFLOW_NODEIMPORTER_H
#define XLAKIT_TARGET_TENSORFLOW_NODEIMPORTER_H

#include "Target/TensorFlow/GraphImporter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

namespace mlir::xlakit::tensorflow {

/// Builds the functions of one module.
class NodeImporter {
public:
  NodeImporter(const std::shared_ptr<const GraphDef> &graph,
               const Selection &selection, ModuleOp module)
      : graph(graph), selection(selection), module(module),
        b(module.getContext()) {}

  /// Builds a function that takes `inputs`, and fetches `outputs`.
  FailureOr<func::FuncOp> build(const GraphIndex &index,
                                const std::vector<bool> &needed, StringRef name,
                                ArrayRef<TensorId> inputs, TypeRange inputTypes,
                                ArrayRef<TensorId> outputs);
  /// Builds the functions that were called so far, and those that they call.
  LogicalResult buildCallees(const GraphIndex &main);

private:
  Operation *createNode(const GraphIndex &index, int node, int results);

  const std::shared_ptr<const GraphDef> &graph;
  const Selection &selection;
  ModuleOp module;
  OpBuilder b;
  SetVector<StringAttr> callees;
  /// The functions that a node has as its op, which is the older way to call.
  DenseSet<const FunctionDef *> usedAsOps;
  int64_t expandedBytes = 0, outputCount = 0;
};

} // namespace mlir::xlakit::tensorflow

#endif // XLAKIT_TARGET_TENSORFLOW_NODEIMPORTER_H
