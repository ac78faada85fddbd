//===- PartitionSummary.h - What xlakit partition shows ---------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLAKIT_PARTITIONSUMMARY_H
#define XLAKIT_TOOLS_XLAKIT_PARTITIONSUMMARY_H

#include "Diagram.h"
#include "Driver/Partition.h"

namespace mlir::xlakit {

Diagram drawReport(const PartitionReport &report);

void printMerges(ArrayRef<MergeSummary> merges, raw_ostream &os);
void printMergesAsJSON(ArrayRef<MergeSummary> merges, raw_ostream &os);

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_XLAKIT_PARTITIONSUMMARY_H
