//===- Files.cpp - The compiler's own files -------------------------------===//

#include "Support/Files.h"

#include "OutputWriter.h"
#include "Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>

using namespace mlir;
using namespace mlir::xlakit;

xlart::OutputWriter xlakit::protectInputs(const std::string &model,
                                          const ImportOptions &options) {
  xlart::OutputWriter writer;
  writer.protectModel(model);
  for (const std::string &path : options.udoFiles)
    writer.protect("UDO file", path);
  writer.protectKernels(options.customOpLibraries);
  return writer;
}

TemporaryFolder::~TemporaryFolder() {
  if (!folder.empty())
    std::ignore = llvm::sys::fs::remove_directories(folder);
}

llvm::Error TemporaryFolder::write(StringRef name, StringRef content) {
  if (folder.empty()) {
    // LLVM's temporary files and folders are open to other users.
    SmallString<128> parent;
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
    std::string pattern = (parent + "/xlakit-XXXXXX").str();
    if (!mkdtemp(pattern.data()))
      return llvm::createStringError("can't make a temporary folder in " +
                                     xlart::quote(parent.str()) + ": " +
                                     llvm::errnoAsErrorCode().message());
    folder = pattern;
  }
  std::string problem = xlart::OutputWriter().write(getPath(name), content);
  return problem.empty() ? llvm::Error::success()
                         : llvm::createStringError(problem);
}
