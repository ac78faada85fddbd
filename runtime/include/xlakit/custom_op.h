//===- custom_op.h - Kernels for custom ops -----------------------*- C -*-===//
//
// A kernel library is a shared object that defines `xlakit_op_library`. It
// links nothing of xlakit. `xlakit custom-op-template` writes one to fill in.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_CUSTOM_OP_H
#define XLAKIT_CUSTOM_OP_H

#include "runtime.h"

#include <string.h> // NOLINT(modernize-deprecated-headers): this header is C.

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using, modernize-use-nullptr): this header is C.

enum { XLAKIT_OP_VERSION = 1, XLAKIT_OP_MAX_RANK = 32 };

/// Dense, row-major data. A kernel must stay within `bytes`, and must not write
/// to an input.
typedef struct XlakitOpTensor {
  void *data;
  size_t bytes;
  const int64_t *dims;
  int32_t rank;
  int32_t type; ///< An XlakitType.
  /// If not 0, the real value is `scale * (stored - zeroPoint)`.
  double scale;
  int64_t zeroPoint;
} XlakitOpTensor;

/// `count` values, in the one list that is not NULL. A boolean is an integer.
typedef struct XlakitOpAttribute {
  const char *name;
  int64_t count;
  const int64_t *ints;
  const double *floats;
  const char *const *strings;
} XlakitOpAttribute;

typedef struct XlakitOpCall {
  const XlakitOpTensor *inputs;
  const XlakitOpTensor *outputs;
  const XlakitOpAttribute *attributes;
  /// A `.tflite`'s own bytes for the attributes, which need not be a
  /// FlexBuffer.
  const void *options;
  int64_t inputCount, outputCount, attributeCount, optionBytes;
} XlakitOpCall;

typedef struct XlakitOpShape {
  int64_t dims[XLAKIT_OP_MAX_RANK];
  int32_t rank;
} XlakitOpShape;

/// Each function returns NULL, or a message that outlives the call. Several
/// threads may be in one at once.
typedef struct XlakitOp {
  const char *name;
  /// Writes the outputs.
  const char *(*run)(const XlakitOpCall *call);
  /// May be NULL. Gives the shape of one output from the inputs' shapes and the
  /// attributes; `outputs` and each `data` are NULL. When the compiler asks, a
  /// size that is not known yet is -1, and so must be any that depends on it.
  const char *(*getShape)(const XlakitOpCall *call, int32_t output,
                          XlakitOpShape *shape);
} XlakitOp;

typedef struct XlakitOpLibrary {
  int32_t version; ///< XLAKIT_OP_VERSION.
  int32_t count;
  const XlakitOp *ops;
} XlakitOpLibrary;

// NOLINTNEXTLINE(readability-identifier-naming): a C symbol.
XLAKIT_API extern const XlakitOpLibrary xlakit_op_library;

/// Returns NULL if the op has no such attribute.
static inline const XlakitOpAttribute *
xlakitOpFindAttribute(const XlakitOpCall *call, const char *name) {
  for (int64_t i = 0; i < call->attributeCount; ++i)
    if (strcmp(call->attributes[i].name, name) == 0)
      return &call->attributes[i];
  return NULL;
}

// NOLINTEND(modernize-use-using, modernize-use-nullptr)

#ifdef __cplusplus
}
#endif

#endif // XLAKIT_CUSTOM_OP_H
