//===- Files.cpp - Writes files whole or not at all -----------------------===//

#include "Support/Files.h"
#include "Support/FileSets.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <deque>
#include <random>

using namespace mlir;
namespace fs = llvm::sys::fs;

static std::error_code writeAndClose(int file, StringRef content) {
  llvm::raw_fd_ostream stream(file, /*shouldClose=*/false);
  (stream << content).flush();
  std::error_code error = stream.error();
  stream.clear_error();
  // Over a network, only this may find that the disk is full.
  std::error_code late = fs::closeFile(file);
  return error ? error : late;
}

namespace {
/// A file beside the one that it will replace. LLVM's `TempFile` would take
/// any '%' in the path, even in a folder's name, for a random digit.
class Replacement {
public:
  explicit Replacement(std::string path) : path(std::move(path)) {}
  Replacement(const Replacement &) = delete;
  ~Replacement() {
    if (temporary.empty())
      return;
    std::ignore = fs::remove(temporary);
    llvm::sys::DontRemoveFileOnSignal(temporary);
  }

  std::error_code write(StringRef content);
  std::error_code commit() const {
    return temporary.empty() ? std::error_code() : fs::rename(temporary, path);
  }

private:
  std::string path, temporary;
};
} // namespace

std::error_code Replacement::write(StringRef content) {
  if (fs::is_directory(path))
    return std::make_error_code(std::errc::is_a_directory);
  int file = -1;
  // Renaming over a device or a pipe would destroy it.
  if (bool isSpecial = false; !fs::is_other(path, isSpecial) && isSpecial) {
    std::error_code error = fs::openFileForWrite(path, file);
    return error ? error : writeAndClose(file, content);
  }
  SmallString<128> name(path);
  llvm::sys::path::remove_filename(name);
  llvm::sys::path::append(
      name, "xlakit-" + llvm::utohexstr(std::random_device()()) + ".tmp");
  if (std::error_code error =
          fs::openFileForWrite(name, file, fs::CD_CreateNew))
    return error;
  temporary = name.str();
  llvm::sys::RemoveFileOnSignal(temporary);
  return writeAndClose(file, content);
}

std::error_code xlakit::replaceFile(const Twine &path, StringRef content) {
  Replacement file(path.str());
  std::error_code error = file.write(content);
  return error ? error : file.commit();
}

std::error_code
xlakit::replaceFiles(StringRef folder,
                     ArrayRef<std::pair<StringRef, StringRef>> files) {
  std::deque<Replacement> written;
  for (auto [name, content] : files)
    if (std::error_code error =
            written.emplace_back((folder + "/" + name).str()).write(content))
      return error;
  for (const Replacement &file : written)
    if (std::error_code error = file.commit())
      return error;
  return {};
}
