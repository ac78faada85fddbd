//===- StandardMain.h - What MLIR's mains leave undone ----------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_SUPPORT_STANDARDMAIN_H
#define XLAKIT_TOOLS_SUPPORT_STANDARDMAIN_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::xlakit {

/// Prints `message` as an error, and fails.
LogicalResult printError(const Twine &message);

/// Writes `content` whole or not at all. MLIR's mains empty their output before
/// they start, and remove it if they fail.
LogicalResult writeOutput(const std::string &path, StringRef content);

/// A handler that spells out the control characters in the model's names, and
/// leaves the diagnostic to the next handler.
LogicalResult escapeDiagnostic(Diagnostic &diagnostic);

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_SUPPORT_STANDARDMAIN_H
