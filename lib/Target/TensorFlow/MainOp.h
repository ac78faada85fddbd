//===- MainOp.h - What a SavedModel runs once it is loaded ------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TENSORFLOW_MAINOP_H
#define XLAKIT_TARGET_TENSORFLOW_MAINOP_H

#include "Target/TensorFlow/GraphIndex.h"

namespace mlir::xlakit::tensorflow {

/// Replaces each variable that the main op changes by the value that it leaves
/// there, or by a refused one. `index` is that of the graph in `meta`, and must
/// be made anew afterwards. Returns the new nodes that make the main op's
/// checks.
std::vector<TensorId> applyMainOp(MetaGraphDef &meta, const GraphIndex &index);

} // namespace mlir::xlakit::tensorflow

#endif // XLAKIT_TARGET_TENSORFLOW_MAINOP_H
