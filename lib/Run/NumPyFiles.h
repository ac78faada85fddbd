//===- NumPyFiles.h - .npy and .npz files -----------------------*- C++ -*-===//

#ifndef XLAKIT_RUN_NUMPYFILES_H
#define XLAKIT_RUN_NUMPYFILES_H

#include "Run/Array.h"

#include "absl/status/statusor.h"

namespace xlart {

/// Decodes one array in NumPy's format, whatever its byte and element order.
absl::StatusOr<Array> decodeNpy(std::string_view file);
std::string encodeNpy(const Array &array);

/// Reads an `.npz`, or an `.npy` as one array with no name.
absl::StatusOr<std::vector<Array>> readArrays(const std::string &path);
/// The same for the `bytes` that were read from `path`.
absl::StatusOr<std::vector<Array>> decodeArrays(const std::string &path,
                                                const std::string &bytes);
/// Returns true if `file` starts as an `.npy`, an `.npz` or a pickle does.
bool isNumPyFile(std::string_view file);

/// Returns the bytes of an `.npz`.
absl::StatusOr<std::string> encodeNpz(std::span<const Array> arrays,
                                      bool compress = false);

} // namespace xlart

#endif // XLAKIT_RUN_NUMPYFILES_H
