//===- Error.h - The calling thread's last failure --------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_ERROR_H
#define XLAKIT_RUNTIME_LIB_ERROR_H

#include "xlakit/runtime.h"

#include <string_view>

namespace xlart {

/// Records a failure for `xlakitErrorMessage`, and returns `status`.
XlakitStatus fail(XlakitStatus status, std::string_view message,
                  std::string_view node = "") noexcept;

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_ERROR_H
