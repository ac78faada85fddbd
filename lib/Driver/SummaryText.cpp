//===- SummaryText.cpp - What xlakit inspect prints -----------------------===//

#include "Driver/Model.h"
#include "Driver/PortJSON.h"
#include "Text.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::xlakit;
namespace json = llvm::json;

static quant::UniformQuantizedType getQuantization(RankedTensorType type) {
  return dyn_cast<quant::UniformQuantizedType>(type.getElementType());
}

static void printPorts(StringRef role, ArrayRef<graph::Port> ports,
                       raw_ostream &os) {
  for (const graph::Port &port : ports) {
    os << "  " << role << ' ' << xlart::quote(port.name);
    if (!port.alias.empty())
      os << " or " << xlart::quote(port.alias);
    os << ": " << graph::describe(port.type);
    if (auto quantized = getQuantization(port.type))
      os << ", scale " << llvm::format("%.9g", quantized.getScale())
         << ", zero point " << quantized.getZeroPoint();
    os << '\n';
  }
}

/// Indents the lines of `text` after its first.
static void printTarget(StringRef name, StringRef text, raw_ostream &os) {
  os << name << ": " << llvm::join(llvm::split(text.rtrim(), '\n'), "\n  ")
     << '\n';
}

std::string ModelSummary::toText() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  for (const graph::Signature &signature : signatures) {
    os << "signature " << xlart::quote(signature.name) << '\n';
    printPorts("input ", signature.inputs, os);
    printPorts("output", signature.outputs, os);
  }
  os << "ops\n";
  for (const auto &[name, count] : opCounts)
    os << llvm::formatv("  {0,-20} {1,5}\n", xlart::escape(name), count);
  os << "multiply-adds: ";
  if (multiplyAdds)
    os << llvm::formatv("{0:N}\n", *multiplyAdds);
  else
    os << "depend on the inputs\n";
  os << llvm::formatv("weights: {0:N} bytes\n", weightBytes);
  if (arenaBytes)
    os << llvm::formatv("arena: {0:N} bytes\n", *arenaBytes);
  for (const auto &[name, refusal] : refusals)
    printTarget(name,
                refusal                         ? *refusal
                : name == "vulkan" && placement ? placement->toText()
                                                : "takes every op",
                os);
  return text;
}

std::string ModelSummary::loopsToText() const {
  std::string text;
  llvm::raw_string_ostream os(text);
  constexpr char kRow[] = "  {0,5}  {1,-24} {2,-24} {3,-24} {4}\n";
  if (loops.empty())
    os << "the model has no loops\n";
  for (const LoopSummary &loop : loops) {
    os << "loop " << xlart::quote(loop.node) << '\n'
       << llvm::formatv(kRow, "carry", "enters as", "body returns", "result",
                        "node");
    for (auto [index, carry] : llvm::enumerate(loop.carries))
      os << llvm::formatv(kRow, index, carry.entryType, carry.bodyType,
                          carry.type, xlart::escape(carry.node));
  }
  return text;
}

static json::Array toJSON(ArrayRef<graph::Port> ports) {
  json::Array array;
  for (const graph::Port &port : ports)
    array.push_back(xlakit::toJSON(port));
  return array;
}

static void addPlacement(const Placement &placement, json::Object &object) {
  json::Array reasons;
  for (const Placement::HostOps &ops : placement.reasons)
    reasons.push_back(json::Object{{"reason", ops.reason},
                                   {"ops", ops.count},
                                   {"first_node", toUTF8(ops.firstNode)}});
  object["gpu_ops"] = placement.gpuOps;
  object["host_ops"] = placement.hostOps;
  object["host_reasons"] = std::move(reasons);
  object["gpu_parts"] = placement.parts;
  object["dispatches"] = placement.dispatches;
}

std::string ModelSummary::toJSON() const {
  json::Array loopList;
  for (const LoopSummary &loop : loops) {
    json::Array carries;
    for (const LoopSummary::Carry &carry : loop.carries)
      carries.push_back(json::Object{{"node", toUTF8(carry.node)},
                                     {"entry", carry.entryType},
                                     {"body", carry.bodyType},
                                     {"result", carry.type}});
    loopList.push_back(json::Object{{"node", toUTF8(loop.node)},
                                    {"carries", std::move(carries)}});
  }
  json::Object ops;
  for (const auto &[name, count] : opCounts)
    ops[toUTF8(name)] = count;
  json::Array signatureList;
  for (const graph::Signature &signature : signatures)
    signatureList.push_back(
        json::Object{{"name", toUTF8(signature.name)},
                     {"inputs", ::toJSON(signature.inputs)},
                     {"outputs", ::toJSON(signature.outputs)}});
  json::Object refused;
  for (const auto &[name, refusal] : refusals)
    refused[name] = refusal ? json::Value(toUTF8(*refusal)) : nullptr;
  json::Object object{{"signatures", std::move(signatureList)},
                      {"ops", std::move(ops)},
                      {"loops", std::move(loopList)},
                      {"multiply_adds", multiplyAdds},
                      {"weight_bytes", weightBytes},
                      {"arena_bytes", arenaBytes},
                      {"refusals", std::move(refused)}};
  if (placement)
    addPlacement(*placement, object);
  return llvm::formatv("{0:2}\n", json::Value(std::move(object)));
}
