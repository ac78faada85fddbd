//===- Growing.h - Reads structs that grow with the format ------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_GROWING_H
#define XLAKIT_RUNTIME_LIB_GROWING_H

#include <algorithm>
#include <cstring>
#include <vector>

namespace xlart {

/// Reads a struct that is stored in `bytes`. What it lacks is zero.
template <typename Struct>
Struct readGrowing(const void *stored, size_t bytes) {
  Struct value = {};
  std::memcpy(static_cast<void *>(&value), stored,
              std::min(bytes, sizeof value));
  return value;
}

template <typename Row>
std::vector<Row> readGrowingRows(const void *stored, size_t count,
                                 size_t rowBytes) {
  std::vector<Row> rows;
  rows.reserve(count);
  for (size_t i = 0; i < count; ++i)
    rows.push_back(readGrowing<Row>(
        static_cast<const char *>(stored) + i * rowBytes, rowBytes));
  return rows;
}

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_GROWING_H
