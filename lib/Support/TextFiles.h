//===- TextFiles.h - Text as people save it ---------------------*- C++ -*-===//

#ifndef XLAKIT_SUPPORT_TEXTFILES_H
#define XLAKIT_SUPPORT_TEXTFILES_H

#include "mlir/Support/LLVM.h"

#include <string>

namespace mlir::xlakit {

/// As `xlart::decodeText`, for a parser that takes any bytes in its strings and
/// comments. It gets a file that is no Unicode as it is.
std::string decodeText(StringRef content);

} // namespace mlir::xlakit

#endif // XLAKIT_SUPPORT_TEXTFILES_H
