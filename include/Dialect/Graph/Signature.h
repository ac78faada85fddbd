//===- Signature.h - A model's names ----------------------------*- C++ -*-===//

#ifndef XLAKIT_DIALECT_GRAPH_SIGNATURE_H
#define XLAKIT_DIALECT_GRAPH_SIGNATURE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::xlakit::graph {

/// An input or an output.
struct Port {
  std::string name;
  /// The signature's own name for it, if that differs.
  std::string alias;
  RankedTensorType type;
};

struct Signature {
  std::string name;
  SmallVector<Port> inputs, outputs;
};

/// Describes the public functions of `module`, in order. A port with no name is
/// `input_K` or `output_K`. Reports what is not a signature of ranked tensors.
FailureOr<std::vector<Signature>> getSignatures(ModuleOp module);

/// Returns the source nodes that `loc` stands for, each once.
SmallVector<StringRef> getNodeNames(Location loc);

/// Returns NumPy's name for the stored elements, such as "float32" or "uint8".
std::string getNumPyName(Type elementType);

/// Returns, for example, "float32[?, 4]" or "list of int32[2]".
std::string describe(Type type);

} // namespace mlir::xlakit::graph

#endif // XLAKIT_DIALECT_GRAPH_SIGNATURE_H
