//===- Summary.cpp - What xlakit inspect prints ---------------------------===//

#include "Summary.h"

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

void xlakit::printText(const ModelSummary &summary, raw_ostream &os) {
  for (const graph::Signature &signature : summary.signatures) {
    os << "signature " << xlart::quote(signature.name) << '\n';
    printPorts("input ", signature.inputs, os);
    printPorts("output", signature.outputs, os);
  }
  os << "ops\n";
  for (const auto &[name, count] : summary.opCounts)
    os << llvm::formatv("  {0,-20} {1,5}\n", xlart::escape(name), count);
  os << "multiply-adds: ";
  if (summary.multiplyAdds)
    os << llvm::formatv("{0:N}\n", *summary.multiplyAdds);
  else
    os << "depend on the inputs\n";
  os << llvm::formatv("weights: {0:N} bytes\n", summary.weightBytes);
  if (summary.placement)
    os << summary.placement->toText();
}

void xlakit::printLoops(const ModelSummary &summary, raw_ostream &os) {
  constexpr char kRow[] = "  {0,5}  {1,-24} {2,-24} {3,-24} {4}\n";
  if (summary.loops.empty())
    os << "the model has no loops\n";
  for (const LoopSummary &loop : summary.loops) {
    os << "loop " << xlart::quote(loop.node) << '\n'
       << llvm::formatv(kRow, "carry", "enters as", "body returns", "result",
                        "node");
    for (auto [index, carry] : llvm::enumerate(loop.carries))
      os << llvm::formatv(kRow, index, carry.entryType, carry.bodyType,
                          carry.type, xlart::escape(carry.node));
  }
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

void xlakit::printJSON(const ModelSummary &summary, raw_ostream &os) {
  json::Array loops;
  for (const LoopSummary &loop : summary.loops) {
    json::Array carries;
    for (const LoopSummary::Carry &carry : loop.carries)
      carries.push_back(json::Object{{"node", toUTF8(carry.node)},
                                     {"entry", carry.entryType},
                                     {"body", carry.bodyType},
                                     {"result", carry.type}});
    loops.push_back(json::Object{{"node", toUTF8(loop.node)},
                                 {"carries", std::move(carries)}});
  }
  json::Object ops;
  for (const auto &[name, count] : summary.opCounts)
    ops[toUTF8(name)] = count;
  json::Array signatures;
  for (const graph::Signature &signature : summary.signatures)
    signatures.push_back(
        json::Object{{"name", toUTF8(signature.name)},
                     {"inputs", ::toJSON(signature.inputs)},
                     {"outputs", ::toJSON(signature.outputs)}});
  json::Object object{{"signatures", std::move(signatures)},
                      {"ops", std::move(ops)},
                      {"loops", std::move(loops)},
                      {"multiply_adds", summary.multiplyAdds},
                      {"weight_bytes", summary.weightBytes}};
  if (summary.placement)
    addPlacement(*summary.placement, object);
  os << llvm::formatv("{0:2}\n", json::Value(std::move(object)));
}
