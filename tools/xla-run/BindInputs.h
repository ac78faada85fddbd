//===- BindInputs.h - Matches arrays to a model's inputs --------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLA_RUN_BINDINPUTS_H
#define XLAKIT_TOOLS_XLA_RUN_BINDINPUTS_H

#include "Array.h"

#include "absl/status/statusor.h"

namespace xlart {

enum class FillMode { None, Zeros, Ones, Random };

/// Returns one array for each of `ports`, in their order and of their types.
/// Prints a note for each liberty that it takes.
absl::StatusOr<std::vector<Array>> bindInputs(std::span<const XlakitPort> ports,
                                              std::vector<Array> arrays,
                                              FillMode fill);

} // namespace xlart

#endif // XLAKIT_TOOLS_XLA_RUN_BINDINPUTS_H
