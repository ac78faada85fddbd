//===- Summary.h - What xlakit inspect prints -------------------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLAKIT_SUMMARY_H
#define XLAKIT_TOOLS_XLAKIT_SUMMARY_H

#include "Driver/Model.h"

namespace mlir::xlakit {

void printText(const ModelSummary &summary, raw_ostream &os);
void printLoops(const ModelSummary &summary, raw_ostream &os);
void printJSON(const ModelSummary &summary, raw_ostream &os);

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_XLAKIT_SUMMARY_H
