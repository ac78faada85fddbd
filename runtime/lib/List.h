//===- List.h - Lists of tensors --------------------------------*- C++ -*-===//
//
// The services of the same names in `abi::Context`, built on its others. What
// they allocate belongs to the instance, so a failed run leaks nothing.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_RUNTIME_LIB_LIST_H
#define XLAKIT_RUNTIME_LIB_LIST_H

#include "ModuleABI.h"

namespace xlart {

abi::List *resizeList(abi::Context *context, const abi::Site *site,
                      abi::List *list, int64_t size);
void countList(abi::Context *context, abi::List *list, int64_t change);
void *readList(abi::Context *context, const abi::Site *site, abi::List *list,
               int64_t index, int64_t *dims, int64_t rank,
               int64_t elementBytes);
void *writeList(abi::Context *context, const abi::Site *site, abi::List *list,
                int64_t index, int64_t *dims, int64_t rank,
                int64_t elementBytes);

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_LIST_H
