//===- PartitionParts.h - Reads a partitioned function ----------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_PARTITIONPARTS_H
#define XLAKIT_DRIVER_PARTITIONPARTS_H

#include "Driver/Partition.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::xlakit {

/// Returns true if `op` is a reshape that the host can do by reading the same
/// bytes under a shape that it knows.
bool isView(Operation *op);

/// Returns the tensor whose bytes `tensor` has, looking through views.
Value getViewed(Value tensor);

/// Adds `name` to `taken` and returns it, with a number if it was there.
std::string takeName(StringRef name, llvm::StringSet<> &taken);

/// Names the inputs of a partitioned function, and all that it computes at its
/// top level. No two tensors get one name, but a view has its source's.
class TensorNames {
public:
  TensorNames(func::FuncOp function, const graph::Signature &signature);

  graph::Port getPort(Value tensor) const;

private:
  DenseMap<Value, std::string> names;
};

/// Returns "npu_K".
std::string getPartitionName(size_t index);

/// Fills in the ops, links and partitions of `report`.
void describePartitions(func::FuncOp function, PartitionReport &report);

struct OutputFile {
  std::string name, content;
};
constexpr StringLiteral kManifestName = "manifest.json";
/// The manifest has one for each other file, which shows if it was changed.
constexpr StringLiteral kChecksumsKey = "checksums";
std::string getChecksum(StringRef content);

/// Exports the pieces of `function`, which it changes. `whole` comes first, and
/// the manifest last.
FailureOr<std::vector<OutputFile>> exportPieces(func::FuncOp function,
                                                const PartitionReport &report,
                                                OutputFile whole);

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_PARTITIONPARTS_H
