//===- Convert.cpp - Writes a model in another format ---------------------===//

#include "Driver/Messages.h"
#include "Support/Files.h"
#include "Text.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::xlakit;

absl::Status Model::save(const std::string &path, const ExportOptions &options,
                         const Listener &listener) const {
  MessageCollector messages(context.get(), listener);
  std::string extension = llvm::sys::path::extension(path).lower(), text;
  std::unique_ptr<llvm::MemoryBuffer> file;
  llvm::raw_string_ostream os(text);
  if (extension == ".tflite") {
    file = exportTFLite(cast<ModuleOp>(module.get()), options);
    if (!file)
      return messages.getError();
  } else if (extension == ".mlirbc") {
    if (failed(writeBytecodeToFile(module.get(), os)))
      return messages.getError();
  } else if (extension == ".mlir") {
    // The locations are the nodes' names.
    module->print(os, OpPrintingFlags().enableDebugInfo().assumeVerified());
  } else {
    return absl::InvalidArgumentError(xlart::quote(path) +
                                      " must end in .tflite, .mlir or .mlirbc");
  }
  if (std::error_code error =
          replaceFile(path, file ? file->getBuffer() : text))
    return absl::UnavailableError("can't write " + xlart::quote(path) + ": " +
                                  error.message());
  return absl::OkStatus();
}
