//===- Files.h - Writes files whole or not at all ---------------*- C++ -*-===//

#ifndef XLAKIT_SUPPORT_FILES_H
#define XLAKIT_SUPPORT_FILES_H

#include "mlir/Support/LLVM.h"

#include <system_error>

namespace mlir::xlakit {

/// Writes a temporary file beside `path`, then renames it. Unlike
/// `llvm::writeToOutput`, it returns a full disk as an error, and doesn't
/// abort.
std::error_code replaceFile(const Twine &path, StringRef content);

} // namespace mlir::xlakit

#endif // XLAKIT_SUPPORT_FILES_H
