//===- Messages.h - Diagnostics as short messages ---------------*- C++ -*-===//

#ifndef XLAKIT_DRIVER_MESSAGES_H
#define XLAKIT_DRIVER_MESSAGES_H

#include "Driver/Model.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir::xlakit {

/// Takes the text of an error, or "" for none.
inline absl::Status toStatus(const std::string &problem) {
  return problem.empty() ? absl::OkStatus() : absl::UnavailableError(problem);
}

/// While it lives, keeps the first error, and passes all else to a listener.
class MessageCollector {
public:
  MessageCollector(MLIRContext *context, Model::Listener listener);

  /// Returns the error. Call it only after something failed.
  absl::Status getError() const;

private:
  void handle(Diagnostic &diagnostic);

  Model::Listener listener;
  std::string error;
  ScopedDiagnosticHandler handler;
};

} // namespace mlir::xlakit

#endif // XLAKIT_DRIVER_MESSAGES_H
