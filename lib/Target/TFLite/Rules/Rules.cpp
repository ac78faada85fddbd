//===- Rules.cpp - Finds an operator's rule -------------------------------===//

#include "Target/TFLite/Rules/Rules.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using namespace mlir::xlakit::tflite;
using enum BuiltinOperator;

Activation tflite::readActivation(OpReader &r, ActivationFunctionType code,
                                  bool isRecurrent) {
  // LiteRT's other kernels disagree on TANH: most of them ignore it.
  auto last = isRecurrent ? ActivationFunctionType::TANH
                          : ActivationFunctionType::RELU6;
  if (!r.require(code >= ActivationFunctionType::NONE && code <= last,
                 isRecurrent ? "the activation must be tanh or a kind of ReLU"
                             : "a fused activation must be a kind of ReLU"))
    return Activation::None;
  // The two enums count alike.
  return static_cast<Activation>(code);
}

const OpRule *tflite::findOpRule(const ModelFile &file, const Operator &op) {
  if (file.getCode(op) == CUSTOM)
    return &getCustomRule(file.getCustomName(op));
  static const RuleTable table = [] {
    RuleTable table;
    for (auto add : {addElementwiseRules, addLayerRules, addRecurrentRules,
                     addMovementRules, addIndexingRules, addSpectrumRules,
                     addControlRules})
      add(table);
    return table;
  }();
  auto found = table.rules.find(file.getCode(op));
  return found == table.rules.end() ? nullptr : &found->second;
}
