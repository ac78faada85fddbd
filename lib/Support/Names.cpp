//===- Names.cpp - Helps with the names that users give -------------------===//

#include "Support/Names.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

LogicalResult xlakit::reportUnknownName(MLIRContext *context, StringRef kind,
                                        StringRef name,
                                        ArrayRef<StringRef> known) {
  InFlightDiagnostic error = emitError(UnknownLoc::get(context))
                             << "the model has no " << kind << " '" << name
                             << "'";
  // Users often leave a name's scopes out.
  auto getDistance = [&](StringRef other) {
    return other.ends_with_insensitive(name)
               ? 1
               : other.edit_distance_insensitive(name);
  };
  if (!known.empty())
    error << "; did you mean '"
          << *llvm::min_element(known,
                                [&](StringRef a, StringRef b) {
                                  return getDistance(a) < getDistance(b);
                                })
          << "'?";
  return error;
}

void xlakit::reportUnconsumedNodes(MLIRContext *context,
                                   ArrayRef<std::string> names) {
  InFlightDiagnostic remark = emitRemark(UnknownLoc::get(context))
                              << "nodes that no output depends on: "
                              << names.size();
  for (const std::string &name : names)
    remark.attachNote() << name;
}

SmallVector<int64_t> xlakit::getTypeShape(const InputShape &input) {
  return llvm::map_to_vector(input.dims, [](int64_t dim) {
    return dim < 0 ? ShapedType::kDynamic : dim;
  });
}
