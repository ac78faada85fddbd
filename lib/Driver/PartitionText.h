//===- PartitionText.h - Wording for a partition's report -------*- C++ -*-===//
//
// What the text shares with the picture.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_DRIVER_PARTITIONTEXT_H
#define XLAKIT_DRIVER_PARTITIONTEXT_H

#include "Driver/Partition.h"

namespace mlir::xlakit::wording {

/// Returns, for example, "1 op" or "1,024 ops".
std::string count(int64_t number, StringRef noun);
int64_t getBytes(RankedTensorType type);

std::string getTitle(const PartitionReport::Op &op);
std::string getNodes(const PartitionReport::Op &op);
/// Says in one line how much the accelerator takes.
std::string summarize(const PartitionReport &report);

} // namespace mlir::xlakit::wording

#endif // XLAKIT_DRIVER_PARTITIONTEXT_H
