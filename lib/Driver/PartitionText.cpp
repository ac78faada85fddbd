//===- PartitionText.cpp - What xlakit partition prints -------------------===//

#include "Driver/PartitionText.h"

#include "Dialect/Graph/Constants.h"
#include "Driver/PortJSON.h"
#include "Text.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::wording;
namespace json = llvm::json;
using graph::Dim;
using llvm::formatv;
using Place = PartitionReport::Place;
using Row = PartitionReport::Op;

namespace {
struct Totals {
  void add(const Row &op) {
    ++ops;
    multiplyAdds = multiplyAdds + (op.multiplyAdds ? *op.multiplyAdds : Dim());
  }

  int64_t ops = 0;
  Dim multiplyAdds = 0;
};
} // namespace

static Totals sum(const PartitionReport &report,
                  function_ref<bool(const Row &)> isCounted) {
  Totals totals;
  for (const Row &op : llvm::make_filter_range(report.ops, isCounted))
    totals.add(op);
  return totals;
}

static Totals sumAll(const PartitionReport &report) {
  return sum(report, [](const Row &) { return true; });
}

static Totals sumAt(const PartitionReport &report, Place place) {
  return sum(report, [&](const Row &op) { return op.place == place; });
}

static Totals sumIn(const PartitionReport &report, size_t partition) {
  return sum(report, [&](const Row &op) { return op.partition == partition; });
}

/// Returns nothing if there are no multiply-adds, or their number is dynamic.
static std::optional<double> getShare(const PartitionReport &report) {
  int64_t all = sumAll(report).multiplyAdds.getConstant().value_or(0);
  if (all == 0)
    return std::nullopt;
  return static_cast<double>(
             sumAt(report, Place::Accelerator).multiplyAdds.toStatic()) /
         static_cast<double>(all);
}

int64_t wording::getBytes(RankedTensorType type) {
  return type.getNumElements() * graph::getElementBytes(type.getElementType());
}

std::string wording::count(int64_t number, StringRef noun) {
  return formatv("{0:N} {1}{2}", number, noun, number == 1 ? "" : "s");
}

static std::string getPlace(const PartitionReport &report, const Row &op) {
  return op.partition              ? report.partitions[*op.partition].name
         : op.place == Place::Host ? "host"
                                   : "boundary";
}

std::string wording::getTitle(const Row &op) {
  return StringRef(op.name).equals_insensitive(op.kind)
             ? op.name
             : op.name + " (" + op.kind + ")";
}

/// TFLite's converter joins the names of the nodes that it fused with ';'.
static std::string getFirstPart(StringRef name) {
  return name.take_front(name.find(';', 1)).str();
}

std::string wording::getNodes(const Row &op) {
  return llvm::join(llvm::map_to_vector(op.nodes, getFirstPart), " + ");
}

std::string wording::summarize(const PartitionReport &report) {
  Totals all = sumAll(report);
  std::string text =
      formatv("{0} takes {1:N} of {2}, in {3}", report.accelerator,
              sumAt(report, Place::Accelerator).ops, count(all.ops, "op"),
              count(std::ssize(report.partitions), "partition"));
  // Rounding down keeps 100% for all.
  if (std::optional<double> share = getShare(report))
    text += formatv(": {0:F1}% of {1}", std::floor(*share * 1000) / 10,
                    count(all.multiplyAdds.toStatic(), "multiply-add"));
  else if (!all.multiplyAdds.getConstant())
    text += "; the multiply-adds depend on the inputs";
  return text;
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static void printTable(const PartitionReport &report, bool allOps,
                       raw_ostream &os) {
  constexpr int64_t kMaxRepeats = 4;
  auto getKey = [](const Row &op) {
    return std::tuple(op.place, op.name, op.refusal ? op.refusal->message : "");
  };
  std::map<decltype(getKey({})), Totals> groups;
  size_t width = 2;
  for (const Row &op : report.ops) {
    if (op.refusal && !allOps)
      groups[getKey(op)].add(op);
    width = std::max(width, getTitle(op).size());
  }
  auto printRow = [&](StringRef place, StringRef title, StringRef work,
                      StringRef node) {
    os << llvm::left_justify(place, 10) << llvm::left_justify(title, width)
       << llvm::right_justify(work, 16) << "  " << node << '\n';
  };
  DenseSet<const Totals *> printedGroups;
  printRow("runs on", "op", "multiply-adds", "node");
  for (const Row &op : report.ops) {
    Totals totals;
    totals.add(op);
    std::string title = getTitle(op), node = xlart::escape(getNodes(op));
    if (auto group = groups.find(getKey(op));
        group != groups.end() && group->second.ops > kMaxRepeats) {
      // Its first op stands for the group.
      if (!printedGroups.insert(&group->second).second)
        continue;
      totals = group->second;
      title = op.name;
      node.insert(0, count(totals.ops, "op") + ", such as ");
    }
    std::optional<int64_t> work = totals.multiplyAdds.getConstant();
    printRow(getPlace(report, op), title,
             !work        ? "?"
             : *work == 0 ? ""
                          : formatv("{0:N}", *work).str(),
             node);
    if (op.refusal)
      os.indent(12) << xlart::escape(op.refusal->message) << '\n';
  }
}

std::string PartitionReport::toText(bool allOps) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  printTable(*this, allOps, os);
  os << '\n';
  for (auto [index, partition] : llvm::enumerate(partitions)) {
    Totals totals = sumIn(*this, index);
    os << partition.name << ": " << count(totals.ops, "op") << ", "
       << count(totals.multiplyAdds.toStatic(), "multiply-add") << '\n';
    for (auto [role, ports] :
         {std::pair{"in", &partition.inputs}, {"out", &partition.outputs}})
      for (const graph::Port &port : *ports)
        os << formatv("  {0,-3} {1,17}  {2}  {3}\n", role,
                      count(getBytes(port.type), "byte"),
                      graph::describe(port.type),
                      xlart::escape(getFirstPart(port.name)));
  }
  os << xlart::escape(summarize(*this)) << '\n';
  for (const std::string &each : advice)
    os << "note: " << xlart::escape(each) << '\n';
  if (checkedAgainst.empty())
    os << "note: this profile was not checked against a vendor's tool\n";
  return text;
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

static json::Array toStrings(ArrayRef<std::string> texts) {
  return json::Array(llvm::map_range(texts, toUTF8));
}

static json::Array describeCrossings(ArrayRef<graph::Port> ports) {
  json::Array array;
  for (const graph::Port &port : ports) {
    json::Object object = toJSON(port);
    object["bytes"] = getBytes(port.type);
    array.push_back(std::move(object));
  }
  return array;
}

std::string PartitionReport::toJSON() const {
  json::Array opList, partitionList;
  for (const Row &op : ops) {
    json::Value reason = nullptr;
    if (op.refusal)
      reason = json::Object{{"rule", op.refusal->rule},
                            {"limit", toUTF8(op.refusal->limit)},
                            {"actual", toUTF8(op.refusal->actual)},
                            {"message", toUTF8(op.refusal->message)}};
    opList.push_back(json::Object{{"op", op.name},
                                  {"kind", op.kind},
                                  {"nodes", toStrings(op.nodes)},
                                  {"runs_on", getPlace(*this, op)},
                                  {"multiply_adds", op.multiplyAdds},
                                  {"reason", std::move(reason)}});
  }
  for (auto [index, partition] : llvm::enumerate(partitions))
    partitionList.push_back(json::Object{
        {"name", partition.name},
        {"multiply_adds", sumIn(*this, index).multiplyAdds.getConstant()},
        {"inputs", describeCrossings(partition.inputs)},
        {"outputs", describeCrossings(partition.outputs)}});
  json::Value checked = nullptr;
  if (!checkedAgainst.empty())
    checked = toUTF8(checkedAgainst);
  return formatv("{0:2}\n", json::Value(json::Object{
                                {"accelerator", toUTF8(accelerator)},
                                {"checked_against", std::move(checked)},
                                {"signature", toUTF8(signature.name)},
                                {"ops", std::move(opList)},
                                {"partitions", std::move(partitionList)},
                                {"multiply_adds",
                                 sumAll(*this).multiplyAdds.getConstant()},
                                {"offloaded_share", getShare(*this)},
                                {"advice", toStrings(advice)}}));
}
