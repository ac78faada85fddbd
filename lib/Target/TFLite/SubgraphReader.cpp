//===- SubgraphReader.cpp - Translates operators in order -----------------===//

#include "Target/TFLite/SubgraphReader.h"

#include "Target/TFLite/OpReader.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::tflite;

/// Subgraphs are inlined, so these also stop one that calls itself.
static constexpr int64_t kMaxDepth = 16, kMaxOperators = 1 << 22;

SubgraphReader::SubgraphReader(const ModelFile &file, size_t index)
    : file(file), context(file.getContext()),
      subgraph(*file.getModel().subgraphs()->Get(index)),
      values(length(subgraph.tensors())) {}

std::string SubgraphReader::getName(int64_t tensor) const {
  if (StringRef name = text(getTensor(tensor).name()); !name.empty())
    return name.str();
  for (auto [role, ports] : {std::pair{"input_", subgraph.inputs()},
                             {"output_", subgraph.outputs()}})
    for (auto [position, port] : llvm::enumerate(elements(ports)))
      if (port == tensor)
        return role + std::to_string(position);
  return "tensor_" + std::to_string(tensor);
}

Value SubgraphReader::getValue(OpBuilder b, int64_t tensor) {
  if (values[tensor])
    return values[tensor];
  const Tensor &stored = getTensor(tensor);
  Location loc = getLoc(tensor);
  RankedTensorType type = file.getType(stored, loc);
  if (!type)
    return nullptr;
  if (stored.is_variable() || stored.external_buffer() != 0)
    return emitError(
               loc, "variables, and weights in other files, are not supported"),
           nullptr;
  if (!file.hasData(stored) && type.getNumElements() != 0)
    return emitError(
               loc,
               "the tensor has no data, and no earlier operator computes it"),
           nullptr;
  ElementsAttr data = file.getValue(stored, type, loc);
  if (!data)
    return nullptr;
  auto constant = graph::ConstantOp::create(b, loc, type, data);
  return failed(verify(constant)) ? nullptr : values[tensor] = constant;
}

LogicalResult SubgraphReader::read(const graph::GraphBuilder &b,
                                   const Operator &op) {
  OpReader reader(getLoc(op), b, op);
  for (int32_t tensor : elements(op.inputs()))
    if (!reader.inputs.emplace_back(tensor < 0 ? nullptr
                                               : getValue(b, tensor)) &&
        tensor >= 0)
      return failure();
  for (int32_t tensor : elements(op.outputs()))
    if (!reader.outputElements.emplace_back(
            file.getElementType(getTensor(tensor), getLoc(tensor))))
      return failure();

  if (++*operatorsRead > kMaxOperators)
    return reader.emitError(
        "the model's subgraphs expand to too many operators");
  reader.call = [&](int32_t index, ValueRange arguments) {
    return call(reader, index, arguments);
  };
  const OpRule &rule = *findOpRule(file, op);
  size_t required = rule.requiredInputs == OpRule::kVariadic
                        ? std::max<size_t>(reader.inputs.size(), 1)
                        : rule.requiredInputs;
  if (reader.inputs.size() < required || reader.outputElements.empty() ||
      llvm::is_contained(ArrayRef(reader.inputs).take_front(required), nullptr))
    return reader.emitError() << file.getOpName(op) << " needs " << required
                              << " inputs, and an output";
  SmallVector<Value> results = rule.read(reader);
  if (!reader.require(results.size() == reader.outputElements.size(),
                      file.getOpName(op) + " has the wrong number of outputs"))
    return failure();
  for (auto [tensor, result, element] : llvm::zip_equal(
           elements(op.outputs()), results, reader.outputElements)) {
    if (getElementTypeOrSelf(result) != element)
      return reader.emitError()
             << file.getOpName(op) << " gives " << getElementTypeOrSelf(result)
             << ", but its output is declared as " << element;
    if (!fed.contains(tensor))
      values[tensor] = result;
  }
  return success();
}

SmallVector<Value> SubgraphReader::call(graph::GraphBuilder &b, int32_t index,
                                        ValueRange arguments) const {
  if (!b.require(depth < kMaxDepth,
                 "subgraphs nest more than " + Twine(kMaxDepth) + " deep"))
    return {};
  SubgraphReader callee(file, index);
  callee.depth = depth + 1;
  callee.operatorsRead = operatorsRead;
  if (!b.require(length(callee.subgraph.inputs()) == arguments.size(),
                 "subgraph " + Twine(index) + " does not take " +
                     Twine(arguments.size()) + " inputs"))
    return {};
  for (auto [tensor, argument] :
       llvm::zip_equal(elements(callee.subgraph.inputs()), arguments))
    callee.feed(tensor, argument);
  bool isRead = llvm::all_of(
      elements(callee.subgraph.operators()),
      [&](const Operator *op) { return succeeded(callee.read(b, *op)); });
  SmallVector<Value> results;
  for (int32_t tensor : elements(callee.subgraph.outputs()))
    isRead = isRead && results.emplace_back(callee.getValue(b, tensor));
  return b.require(isRead, "subgraph " + Twine(index) + " can't be read")
             ? results
             : SmallVector<Value>();
}

void SubgraphReader::findUnsupported(ArrayRef<const Operator *> operators,
                                     Refusals &refusals) const {
  SetVector<int32_t> callees;
  auto check = [&](const SubgraphReader &owner, const Operator &op) {
    if (!findOpRule(file, op))
      refusals.add(file.getOpName(op), owner.getLoc(op));
    callees.insert_range(file.getCallees(op));
  };
  for (const Operator *op : operators)
    check(*this, *op);
  for (size_t next = 0; next < callees.size(); ++next) {
    SubgraphReader callee(file, callees[next]);
    for (const Operator *op : elements(callee.subgraph.operators()))
      check(callee, *op);
  }
}
