//===- Files.cpp - Writes files whole or not at all -----------------------===//

#include "Support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
namespace fs = llvm::sys::fs;

static std::error_code write(llvm::raw_fd_ostream &stream, StringRef content) {
  (stream << content).flush();
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

std::error_code xlakit::replaceFile(const Twine &path, StringRef content) {
  // Renaming over a device or a pipe would destroy it.
  if (bool isSpecial = false; !fs::is_other(path, isSpecial) && isSpecial) {
    std::error_code error;
    llvm::raw_fd_ostream stream(path.str(), error);
    return error ? error : write(stream, content);
  }
  llvm::Expected<fs::TempFile> file =
      fs::TempFile::create(path + ".%%%%%%.tmp");
  if (!file)
    return llvm::errorToErrorCode(file.takeError());
  llvm::raw_fd_ostream stream(file->FD, /*shouldClose=*/false);
  if (std::error_code error = write(stream, content)) {
    llvm::consumeError(file->discard());
    return error;
  }
  return llvm::errorToErrorCode(file->keep(path));
}
