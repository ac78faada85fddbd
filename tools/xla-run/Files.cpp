//===- Files.cpp - Reads whole files --------------------------------------===//

#include "Files.h"

#include "Text.h"

#include "absl/strings/str_cat.h"

#include <cstring>
#include <fstream>
#include <sstream>

namespace xlart {

absl::StatusOr<std::string> readFile(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  // A folder opens, and fails only when it is read.
  if (!file || (file.peek(), file.bad()))
    return absl::NotFoundError(
        absl::StrCat("can't open ", quote(path), ": ", std::strerror(errno)));
  std::ostringstream stream;
  stream << file.rdbuf();
  return std::move(stream).str();
}

} // namespace xlart
