//===- CheckpointIndex.h - Reads a checkpoint's table -----------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TENSORFLOW_CHECKPOINTINDEX_H
#define XLAKIT_TARGET_TENSORFLOW_CHECKPOINTINDEX_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace mlir::xlakit::tensorflow {

/// Returns the entries of `file`, which is a LevelDB table.
llvm::Expected<llvm::StringMap<std::string>>
readCheckpointIndex(llvm::StringRef file);

} // namespace mlir::xlakit::tensorflow

#endif // XLAKIT_TARGET_TENSORFLOW_CHECKPOINTINDEX_H
