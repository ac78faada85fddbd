//===- StandardMain.h - What MLIR's mains leave undone ----------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_SUPPORT_STANDARDMAIN_H
#define XLAKIT_TOOLS_SUPPORT_STANDARDMAIN_H

#include "OutputWriter.h"

#include "mlir/IR/Diagnostics.h"

namespace mlir::xlakit {

/// Prints `message` as an error, and fails.
LogicalResult printError(const Twine &message);

/// Returns what to protect of the input `path`, which may be "-".
inline std::string getInputPath(const std::string &path) {
  return path == "-" ? "/dev/stdin" : path;
}

/// Has `produce` write the file `path`, or standard output for "-". MLIR's
/// mains empty their output before they start, and remove it if they fail.
LogicalResult writeOutput(const xlart::OutputWriter &writer,
                          const std::string &path,
                          function_ref<LogicalResult(raw_ostream &)> produce);

/// A handler that spells out the control characters in the model's names, and
/// leaves the diagnostic to the next handler.
LogicalResult escapeDiagnostic(Diagnostic &diagnostic);

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_SUPPORT_STANDARDMAIN_H
