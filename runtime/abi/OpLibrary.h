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

private:
  std::vector<std::shared_ptr<void>> handles;
  std::vector<const XlakitOp *> ops;
};

/// Calls the shape function of `op`. Returns an empty string, or what is wrong.
std::string getShape(const XlakitOp &op, const XlakitOpCall &call,
                     int32_t output, XlakitOpShape &shape);

} // namespace xlart::abi

#endif // XLAKIT_RUNTIME_ABI_OPLIBRARY_H
