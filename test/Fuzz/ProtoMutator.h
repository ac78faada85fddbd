//===- ProtoMutator.h - Changes a protobuf field by field -------*- C++ -*-===//

#ifndef XLAKIT_TEST_FUZZ_PROTOMUTATOR_H
#define XLAKIT_TEST_FUZZ_PROTOMUTATOR_H

#include "Harness.h"

#include <google/protobuf/message.h>

namespace mlir::xlakit::fuzz {

/// Changes a few fields, at any depth. A change of bytes would rarely parse.
void mutateFields(google::protobuf::Message &root, Random &random);

} // namespace mlir::xlakit::fuzz

#endif // XLAKIT_TEST_FUZZ_PROTOMUTATOR_H
