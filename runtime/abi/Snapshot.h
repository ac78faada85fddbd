//===- Snapshot.h - A file's content, beyond change -------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_ABI_SNAPSHOT_H
#define XLAKIT_RUNTIME_ABI_SNAPSHOT_H

#include <memory>
#include <string>

namespace xlart::abi {

/// A library that `dlopen` gave.
using Library = std::shared_ptr<void>;

/// A sealed file in memory, with no name that another user could open. The
/// dynamic loader maps its input, so code that is loaded from any other file
/// changes or crashes when that is written to.
///
/// What returns false has set `errno`.
class Snapshot {
public:
  Snapshot() = default;
  Snapshot(const Snapshot &) = delete;
  ~Snapshot();

  /// Copies a file, unless it is a snapshot already. Where the system gives no
  /// memory for that, the file itself has to do.
  bool take(const std::string &path);
  /// Makes an empty one, which `getPath` can write to until it is sealed.
  bool create(const std::string &name);
  bool seal();

  /// It leads there for as long as this lives.
  std::string getPath() const;
  /// Empty for what is no regular file.
  std::string_view getContent() const { return content; }

  /// Returns null if the loader refuses, and then says why.
  Library load(std::string &problem) const;

private:
  bool copy(int source, size_t size);
  bool map();

  int file = -1;
  std::string origin;
  std::string_view content;
};

} // namespace xlart::abi

#endif // XLAKIT_RUNTIME_ABI_SNAPSHOT_H
