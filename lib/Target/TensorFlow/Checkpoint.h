//===- Checkpoint.h - Reads the tensors of a checkpoint ---------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TENSORFLOW_CHECKPOINT_H
#define XLAKIT_TARGET_TENSORFLOW_CHECKPOINT_H

#include "Target/TensorFlow/Formats.pb.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::xlakit::tensorflow {

class Checkpoint {
public:
  /// `prefix` is the path without ".index". Returns null after a diagnostic.
  static std::unique_ptr<Checkpoint> open(const std::string &prefix,
                                          Location loc);

  /// Returns the tensor saved as `name`, or null after a diagnostic. `slice` is
  /// RestoreV2's name for a part of a partitioned variable, or empty. The data
  /// stays in the mapped file.
  ElementsAttr read(StringRef name, StringRef slice, Location loc);

private:
  std::string prefix;
  int shardCount = 0;
  llvm::StringMap<std::string> entries;
  DenseMap<int, std::shared_ptr<llvm::MemoryBuffer>> shards;
};

} // namespace mlir::xlakit::tensorflow

#endif // XLAKIT_TARGET_TENSORFLOW_CHECKPOINT_H
