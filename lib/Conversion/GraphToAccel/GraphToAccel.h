//===- GraphToAccel.h - Partitions for a profile in hand --------*- C++ -*-===//

#ifndef XLAKIT_CONVERSION_GRAPHTOACCEL_GRAPHTOACCEL_H
#define XLAKIT_CONVERSION_GRAPHTOACCEL_GRAPHTOACCEL_H

#include "Conversion/GraphToAccel/Profile.h"

#include "mlir/Pass/Pass.h"

namespace mlir::xlakit::accel {

/// `--accel-partition`, for a caller that has read the profile.
std::unique_ptr<Pass> createPartitionPass(const Profile &profile,
                                          ArrayRef<std::string> deny);

} // namespace mlir::xlakit::accel

#endif // XLAKIT_CONVERSION_GRAPHTOACCEL_GRAPHTOACCEL_H
