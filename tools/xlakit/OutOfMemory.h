//===- OutOfMemory.h - A message in place of an abort -----------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLAKIT_OUTOFMEMORY_H
#define XLAKIT_TOOLS_XLAKIT_OUTOFMEMORY_H

namespace mlir::xlakit {

/// Makes a failed allocation that nothing handles a refusal like any other.
void exitWhenOutOfMemory();

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_XLAKIT_OUTOFMEMORY_H
