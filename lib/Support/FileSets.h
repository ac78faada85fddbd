//===- FileSets.h - Writes files that belong together -----------*- C++ -*-===//

#ifndef XLAKIT_SUPPORT_FILESETS_H
#define XLAKIT_SUPPORT_FILESETS_H

#include "mlir/Support/LLVM.h"

#include <system_error>

namespace mlir::xlakit {

/// As `replaceFile`, for pairs of a name in `folder` and a content. It renames
/// none until all are written, so a full disk leaves every earlier one.
std::error_code replaceFiles(StringRef folder,
                             ArrayRef<std::pair<StringRef, StringRef>> files);

} // namespace mlir::xlakit

#endif // XLAKIT_SUPPORT_FILESETS_H
