//===- Passes.h - All dialects and passes at once ---------------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_PASSES_H
#define XLAKIT_DRIVER_PASSES_H

#include "Driver/Model.h"

namespace mlir::xlakit {

/// Registers all of xlakit's dialects and all of upstream's.
void registerDialects(DialectRegistry &registry);

/// Registers the passes of both with MLIR's global table, once.
void registerPasses();

/// Runs a textual pipeline, such as "fold-reshape,cse", on MLIR text or
/// bytecode. Returns the result as text, with the nodes' names if `locations`.
absl::StatusOr<std::string>
runPasses(llvm::MemoryBufferRef source, StringRef pipeline,
          bool locations = true, const Model::Listener &listener = nullptr);

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_PASSES_H
