//===- Model.cpp - Compiles a loaded model --------------------------------===//

#include "Driver/Messages.h"
#include "Support/Files.h"
#include "Text.h"

using namespace mlir;
using namespace mlir::xlakit;

absl::Status Model::compile(const std::string &path,
                            const CPUTargetOptions &options) const {
  MessageCollector messages(context.get(), nullptr);
  OwningOpRef<ModuleOp> copy = cast<ModuleOp>(module->clone());
  std::unique_ptr<llvm::MemoryBuffer> compiled = compileForCPU(*copy, options);
  if (!compiled)
    return messages.getError();
  if (std::error_code error = replaceFile(path, compiled->getBuffer()))
    return absl::UnavailableError("can't write " + xlart::quote(path) + ": " +
                                  error.message());
  return absl::OkStatus();
}
