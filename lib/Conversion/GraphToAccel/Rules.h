//===- Rules.h - Says why an op can't be offloaded --------------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOACCEL_RULES_H
#define XLAKIT_CONVERSION_GRAPHTOACCEL_RULES_H

#include "Conversion/GraphToAccel/DenyList.h"
#include "Conversion/GraphToAccel/Profile.h"
#include "Dialect/Accel/AccelOps.h"

namespace mlir::xlakit::accel {

struct Rules {
  const Profile &profile;
  const DenyList &denied;

  /// Returns the first rule that `op` breaks, or null. It may merge into a
  /// layer of its own block, so the answer can change once partitions are cut.
  RefusalAttr check(Operation *op) const;

  /// Returns true if `op` is next to a layer that absorbs it.
  bool merges(Operation *op) const;
};

/// Returns "a", "a or b", or "a, b or c".
std::string listAlternatives(ArrayRef<std::string> words);

} // namespace mlir::xlakit::accel

#endif // XLAKIT_CONVERSION_GRAPHTOACCEL_RULES_H
