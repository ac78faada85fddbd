//===- GraphIndex.h - Finds the nodes and tensors of a graph ----*- C++ -*-===//

#ifndef XLAKIT_TARGET_TENSORFLOW_GRAPHINDEX_H
#define XLAKIT_TARGET_TENSORFLOW_GRAPHINDEX_H

#include "Target/TensorFlow/Formats.pb.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::xlakit::tensorflow {

using Nodes = google::protobuf::RepeatedPtrField<NodeDef>;

/// An output of a node, or with a `node` of `kArgument` the function's argument
/// of number `port`.
struct TensorId {
  static constexpr int kArgument = -1, kControl = -1;
  int node = 0, port = 0;

  auto operator<=>(const TensorId &) const = default;
};

/// The main graph, or the body of a function.
class GraphIndex {
public:
  explicit GraphIndex(const GraphDef &graph);
  GraphIndex(const GraphIndex &caller, const FunctionDef &function);

  const NodeDef &operator[](int node) const { return nodes[node]; }
  int size() const { return nodes.size(); }
  Location getLoc(int node, MLIRContext *context) const;

  /// Resolves `node`, `node:1`, `^node`, or in a function `node:output:0`.
  std::optional<TensorId> find(StringRef reference) const;
  /// As `find`, for a name from the user: an unknown one gets a diagnostic.
  FailureOr<TensorId> findOrReport(StringRef name, MLIRContext *context) const;

  /// Marks what `roots` depend on, without going past a tensor that `isFed`.
  std::vector<bool>
  findNeeded(ArrayRef<TensorId> roots,
             function_ref<bool(TensorId)> isFed = nullptr) const;

  const FunctionDef *findFunction(StringRef name) const;
  /// Returns how a function refers to the outputs of a custom node, such as
  /// "out:0". Their true order is not in the model, so this one numbers them.
  ArrayRef<StringRef> getCustomOutputs(int node) const;

private:
  int findOutput(const NodeDef &node, StringRef output) const;

  using Library = llvm::StringMap<const FunctionDef *>;
  GraphIndex(const Nodes &nodes, std::shared_ptr<Library> library);

  const Nodes &nodes;
  std::shared_ptr<Library> library;
  llvm::StringMap<TensorId> names;
  DenseMap<int, SmallVector<StringRef, 2>> customOutputs;
};

/// Returns null if `node` has no such attribute.
const AttrValue *findAttribute(const NodeDef &node, const std::string &name);

/// Returns what tells variables apart: several nodes may be handles to one.
std::string getVariableKey(const NodeDef &variable);

/// Returns where input `k` of `node` comes from, looking through Identity.
std::optional<TensorId> findSource(const GraphIndex &index, const NodeDef *node,
                                   int k);

/// Returns the outputs that a graph seems to be for: what depends on an input,
/// feeds nothing, and is not there for training, saving or control flow.
SmallVector<TensorId> guessOutputs(const GraphIndex &index);

} // namespace mlir::xlakit::tensorflow

#endif // XLAKIT_TARGET_TENSORFLOW_GRAPHINDEX_H
