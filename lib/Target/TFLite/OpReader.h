//===- OpReader.h - Translates one operator ---------------------*- C++ -*-===//

#ifndef XLAKIT_TARGET_TFLITE_OPREADER_H
#define XLAKIT_TARGET_TFLITE_OPREADER_H

#include "Dialect/Graph/GraphBuilder.h"
#include "Target/TFLite/ModelFile.h"

namespace mlir::xlakit::tflite {

/// One operator, and a builder at its place in the function.
class OpReader : public graph::GraphBuilder {
public:
  OpReader(Location loc, const GraphBuilder &builder, const Operator &op)
      : GraphBuilder(builder), op(op) {
    setLoc(loc);
  }

  /// Null where an optional input is absent.
  SmallVector<Value> inputs;
  SmallVector<Type> outputElements;
  /// Inlines a subgraph. If that fails, so does the builder.
  std::function<SmallVector<Value>(int32_t subgraph, ValueRange arguments)>
      call;

  const flatbuffers::Vector<uint8_t> *getCustomOptions() const {
    return op.custom_options();
  }

  Value getOptionalInput(size_t i) const {
    return i < inputs.size() ? inputs[i] : nullptr;
  }

  /// Builds an op with the element type of the operator's output.
  template <typename OpTy, typename... Args>
  Value emit(Args &&...args) {
    return makeAs<OpTy>(outputElements.front(), std::forward<Args>(args)...);
  }

  /// Returns the operator's options, or the defaults if it has none.
  template <typename Options>
  const Options &getOptions() const {
    // A vtable with no fields, then a table that points back to it.
    static constexpr int32_t kEmptyTable[] = {0x00040004, 4};
    const Options *options = op.builtin_options_as<Options>();
    return options ? *options
                   : *reinterpret_cast<const Options *>(&kEmptyTable[1]);
  }

private:
  const Operator &op;
};

struct OpRule {
  /// Inputs past these are optional. All must be present if it is `kVariadic`.
  size_t requiredInputs;
  std::function<SmallVector<Value>(OpReader &)> read;

  static constexpr size_t kVariadic = SIZE_MAX;
};

/// Returns null if the operator is not supported.
const OpRule *findOpRule(const ModelFile &file, const Operator &op);

} // namespace mlir::xlakit::tflite

#endif // XLAKIT_TARGET_TFLITE_OPREADER_H
