//===- Control.cpp - Subgraphs and resource variables ---------------------===//

#include "Target/TFLite/Rules/Rules.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tflite;
using enum BuiltinOperator;

static SmallVector<Value> readIf(OpReader &r) {
  using Options = IfOptionsT;
  // Only one is built if the condition is constant.
  int32_t onTrue = r.option(&Options::then_subgraph_index),
          onFalse = r.option(&Options::else_subgraph_index);
  ArrayRef<Value> arguments = ArrayRef(r.inputs).drop_front();
  Value condition = r.reshape(r.cast(r.inputs[0], r.getI1Type()), {});
  return r.branch(
      condition, [&] { return r.call(onTrue, arguments); },
      [&] { return r.call(onFalse, arguments); });
}

/// A handle is a constant, and must stay one, so it goes around the loop.
static SmallVector<Value> readWhile(OpReader &r) {
  using Options = WhileOptionsT;
  auto dropHandles = [&](ValueRange values) {
    SmallVector<Value> kept;
    for (auto [i, value] : llvm::enumerate(values))
      if (!r.isHandle(i))
        kept.push_back(value);
    return kept;
  };
  auto addHandles = [&](ValueRange carries) {
    SmallVector<Value> all = r.inputs;
    for (size_t i = 0, next = 0; i < all.size(); ++i)
      if (!r.isHandle(i))
        all[i] = carries[next++];
    return all;
  };
  SmallVector<Value> inits = dropHandles(r.inputs);
  GraphBuilder::LoopHints hints;
  hints.locations =
      llvm::map_to_vector(inits, [](Value first) { return first.getLoc(); });
  auto readCondition = [&](ValueRange carries) -> Value {
    SmallVector<Value> results =
        r.call(r.option(&Options::cond_subgraph_index), addHandles(carries));
    if (!r.require(results.size() == 1, "the condition must have one output"))
      return nullptr;
    return r.reshape(r.cast(results[0], r.getI1Type()), {});
  };
  return addHandles(r.loop(
      inits, readCondition,
      [&](ValueRange carries) {
        return dropHandles(r.call(r.option(&Options::body_subgraph_index),
                                  addHandles(carries)));
      },
      &hints));
}

static SmallVector<Value> readCallOnce(OpReader &r) {
  r.variables.initialize(
      [&] { r.call(r.option(&CallOnceOptionsT::init_subgraph_index), {}); });
  return {};
}

/// What the composite stands for is a subgraph, which it names.
static SmallVector<Value> readComposite(OpReader &r) {
  using Options = StableHLOCompositeOptionsT;
  if (!r.require(r.hasOptions<Options>(), "it has no options"))
    return {};
  // These let a delegate recognise what the subgraph does.
  r.ignoreOptions(&Options::name, &Options::composite_attributes,
                  &Options::composite_attributes_format, &Options::version);
  return r.call(r.option(&Options::decomposition_subgraph_index), r.inputs);
}

void tflite::addControlRules(RuleTable &t) {
  t.add(IF, OpRule::kVariadic, readIf);
  t.add(WHILE, OpRule::kVariadic, readWhile);
  t.add(STABLEHLO_COMPOSITE, OpRule::kVariadic, readComposite);
  t.add(CALL_ONCE, 0, readCallOnce);
  t.add(VAR_HANDLE, 0, [](OpReader &r) {
    using Options = VarHandleOptionsT;
    return r.variables.getHandle(r, r.option(&Options::container),
                                 r.option(&Options::shared_name));
  });
  t.add(READ_VARIABLE, 1, [](OpReader &r) {
    return r.variables.read(r, r[0], r.getStoredOutputType(0));
  });
  t.add(ASSIGN_VARIABLE, 2, [](OpReader &r) {
    r.variables.write(r, r[0], r[1]);
    return SmallVector<Value>();
  });
  for (BuiltinOperator code : {IF, CALL_ONCE, ASSIGN_VARIABLE})
    t.rules[code].needsOutput = false;
}
