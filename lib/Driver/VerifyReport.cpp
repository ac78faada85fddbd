//===- VerifyReport.cpp - What xlakit verify prints -----------------------===//

#include "Driver/PortJSON.h"
#include "Driver/Verify.h"
#include "Text.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::xlakit;
using absl::StrAppendFormat;
namespace json = llvm::json;

static std::string describe(const VerifyReport::Divergence &divergence) {
  constexpr size_t kMaxInputs = 6;
  const VerifyReport::Difference &difference = divergence.difference;
  std::string text;
  if (const std::optional<VerifyReport::Range> &cause = divergence.overflow)
    StrAppendFormat(&text,
                    "%s is the first to overflow float16: it reaches %.4g, and "
                    "the limit is 65504\n"
                    "  scale it down, or keep the precision f32\n",
                    xlart::quote(cause->name), cause->getMagnitude());
  StrAppendFormat(&text, "node %s (%s) is the first to diverge%s\n",
                  xlart::quote(divergence.nodes.empty()
                                   ? difference.name
                                   : divergence.nodes.front()),
                  divergence.op,
                  divergence.onlyWhenFused
                      ? ", but only when compiled with the nodes before it"
                      : "");
  if (divergence.nodes.size() > 1)
    StrAppendFormat(&text, "  it is fused with the nodes up to %s\n",
                    xlart::quote(divergence.nodes.back()));
  if (difference.index)
    StrAppendFormat(&text,
                    "  its %s is off by %.3g, where %.3g is allowed: at [%s] "
                    "it has %.7g, not %.7g\n",
                    difference.type, difference.error, difference.allowed,
                    absl::StrJoin(*difference.index, ", "), difference.actual,
                    difference.expected);
  else
    StrAppendFormat(&text, "  its shape is not that of the reference, %s\n",
                    difference.type);
  for (const VerifyReport::Range &input :
       ArrayRef(divergence.inputs).take_front(kMaxInputs))
    StrAppendFormat(
        &text, "  its input %s, %s, is from %.4g to %.4g%s\n",
        xlart::quote(input.name), input.type, input.least, input.greatest,
        input.notFinite
            ? absl::StrFormat(", and %d values are not finite", input.notFinite)
            : "");
  return text;
}

std::string VerifyReport::toText() const {
  std::string text;
  for (const Difference &output : outputs)
    StrAppendFormat(
        &text,
        "output %s, %s: the largest error is %.3g, in values up to %.3g\n",
        xlart::quote(output.name), output.type, output.error, output.largest);
  if (divergence)
    return text + describe(*divergence);
  StrAppendFormat(&text, "no node diverges: %d of %d values were compared\n",
                  compared, values);
  if (llvm::any_of(outputs,
                   [](const Difference &x) { return x.error > x.allowed; }))
    text +=
        "note: the nodes' small errors add up to more than one node may have\n";
  return text;
}

/// JSON has no infinity.
static json::Value toNumber(double value) {
  return std::isfinite(value) ? json::Value(value) : nullptr;
}

static json::Object toObject(const VerifyReport::Difference &difference) {
  return json::Object{{"name", toUTF8(difference.name)},
                      {"type", difference.type},
                      {"error", toNumber(difference.error)},
                      {"allowed", toNumber(difference.allowed)},
                      {"index", difference.index},
                      {"actual", toNumber(difference.actual)},
                      {"expected", toNumber(difference.expected)},
                      {"largest", difference.largest}};
}

static json::Value toObject(const VerifyReport::Range &range) {
  return json::Object{{"name", toUTF8(range.name)},
                      {"type", range.type},
                      {"min", range.least},
                      {"max", range.greatest},
                      {"not_finite", range.notFinite}};
}

static json::Value toObject(const VerifyReport::Divergence &divergence) {
  json::Array inputs;
  for (const VerifyReport::Range &input : divergence.inputs)
    inputs.push_back(toObject(input));
  json::Object object = toObject(divergence.difference);
  object["nodes"] = json::Array(llvm::map_range(divergence.nodes, toUTF8));
  object["op"] = divergence.op;
  object["inputs"] = std::move(inputs);
  object["only_when_fused"] = divergence.onlyWhenFused;
  object["overflow"] =
      divergence.overflow ? toObject(*divergence.overflow) : nullptr;
  return object;
}

std::string VerifyReport::toJSON() const {
  json::Array differences;
  for (const Difference &output : outputs)
    differences.push_back(toObject(output));
  return llvm::formatv(
      "{0:2}\n",
      json::Value(json::Object{
          {"values", values},
          {"compared", compared},
          {"outputs", std::move(differences)},
          {"divergence", divergence ? toObject(*divergence) : nullptr}}));
}
