//===- ModelDiagram.h - A model as boxes and arrows -------------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLAKIT_MODELDIAGRAM_H
#define XLAKIT_TOOLS_XLAKIT_MODELDIAGRAM_H

#include "Diagram.h"
#include "Driver/Model.h"

namespace mlir::xlakit {

/// Draws the first signature, without weights, checks and shape arithmetic.
Diagram drawModel(const Model &model, const std::string &title);

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_XLAKIT_MODELDIAGRAM_H
