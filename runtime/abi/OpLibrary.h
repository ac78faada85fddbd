//===- OpLibrary.h - Kernel libraries for custom ops ------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_ABI_OPLIBRARY_H
#define XLAKIT_RUNTIME_ABI_OPLIBRARY_H

#include "xlakit/custom_op.h"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace xlart::abi {

/// The kernels that the compiler, or a loaded model, was given.
class OpLibraries {
public:
  /// These return an empty string, or what is wrong.
  std::string load(const std::string &path);
  std::string add(const XlakitOpLibrary &library);

  /// Returns null if there is no such kernel.
  const XlakitOp *find(std::string_view name) const;
  /// Returns "", or that two libraries have different kernels of this name.
  std::string findConflict(std::string_view name) const;

  std::vector<const XlakitOpLibrary *> getTables() const;

private:
  struct Source {
    const XlakitOpLibrary *table;
    /// These are empty for a table that the program itself holds.
    std::string path;
    std::shared_ptr<void> owner;
  };

  std::vector<Source> sources;
};

/// Calls the shape function of `op`. Returns an empty string, or what is wrong.
std::string getShape(const XlakitOp &op, const XlakitOpCall &call,
                     int32_t output, XlakitOpShape &shape);

} // namespace xlart::abi

#endif // XLAKIT_RUNTIME_ABI_OPLIBRARY_H
