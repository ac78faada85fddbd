//===- TextFiles.h - Text as people save it ---------------------*- C++ -*-===//

#ifndef XLAKIT_SUPPORT_TEXTFILES_H
#define XLAKIT_SUPPORT_TEXTFILES_H

#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir::xlakit {

/// Returns the content of a file as UTF-8 with no byte order mark. It may be
/// UTF-16 of either order, with a mark or without.
std::string decodeText(StringRef content);

} // namespace mlir::xlakit

#endif // XLAKIT_SUPPORT_TEXTFILES_H
