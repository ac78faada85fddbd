//===- Profile.h - What an accelerator takes --------------------*- C++ -*-===//
//
// docs/npu.md describes the JSON form.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_CONVERSION_GRAPHTOACCEL_PROFILE_H
#define XLAKIT_CONVERSION_GRAPHTOACCEL_PROFILE_H

#include "Conversion/GraphToAccel/Properties.h"

#include <map>

namespace mlir::xlakit::accel {

/// Admits the values in `choices`, or if there are none, those in the range.
struct Limit {
  const Property *property;
  std::vector<Datum> choices = {};
  std::optional<double> min = {}, max = {};
};
using Limits = std::vector<Limit>;

struct OpLimits {
  /// Limits that apply once each limit in `when` admits some value of the op.
  struct Case {
    Limits when, limits;
  };
  Limits limits;
  std::vector<Case> cases;
};

/// Ops that the accelerator takes only as a part of a neighbouring layer.
struct Merge {
  std::vector<std::string> ops, layers;
  bool intoNext = false;
};

/// What to tell a user whose op broke `rule`, with one of `actual` if given.
struct Advice {
  std::string rule, text;
  std::vector<std::string> actual;
};

struct Profile {
  std::string name, checkedAgainst;
  std::optional<int64_t> maxPartitions, boundaryRank, movementRank;
  bool denseAsConv = false;
  std::vector<std::string> coreTypes;
  /// For every op that has no limit of its own on the same property.
  Limits limits;
  std::map<std::string, OpLimits, std::less<>> ops;
  std::vector<Merge> merges;
  std::vector<Advice> advice;
};

/// Reads the shipped profile of that name, or else the file. A mistake is
/// reported at its line and column.
FailureOr<Profile> readProfile(StringRef nameOrPath, MLIRContext *context);

} // namespace mlir::xlakit::accel

#endif // XLAKIT_CONVERSION_GRAPHTOACCEL_PROFILE_H
