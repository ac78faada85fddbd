//===- Help.h - A short --help for MLIR's mains -----------------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_SUPPORT_HELP_H
#define XLAKIT_TOOLS_SUPPORT_HELP_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::xlakit {

/// LLVM would answer with its own hundreds of options, and can't hide them from
/// `--help` alone. So a tool asks this before LLVM sees the command line.
inline bool asksForHelp(int argc, char **argv) {
  for (llvm::StringRef word : llvm::ArrayRef(argv, argc).drop_front()) {
    if (word == "--")
      break;
    if (word == "--help" || word == "-help" || word == "-h")
      return true;
  }
  return false;
}

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_SUPPORT_HELP_H
