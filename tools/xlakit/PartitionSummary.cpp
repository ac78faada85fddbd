//===- PartitionSummary.cpp - What xlakit partition shows -----------------===//

#include "PartitionSummary.h"

#include "Dialect/Graph/Constants.h"
#include "Driver/PortJSON.h"
#include "Text.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::xlakit;
namespace json = llvm::json;
using graph::Dim;
using llvm::formatv;
using Link = PartitionReport::Link;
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

static int64_t getBytes(RankedTensorType type) {
  return type.getNumElements() * graph::getElementBytes(type.getElementType());
}

static std::string count(int64_t number, StringRef noun) {
  return formatv("{0:N} {1}{2}", number, noun, number == 1 ? "" : "s");
}

static std::string getPlace(const PartitionReport &report, const Row &op) {
  return op.partition              ? report.partitions[*op.partition].name
         : op.place == Place::Host ? "host"
                                   : "boundary";
}

static std::string getTitle(const Row &op) {
  return StringRef(op.name).equals_insensitive(op.kind)
             ? op.name
             : op.name + " (" + op.kind + ")";
}

/// TFLite's converter joins the names of the nodes that it fused with ';'.
static std::string getFirstPart(StringRef name) {
  return name.take_front(name.find(';', 1)).str();
}

static std::string getNodes(const Row &op) {
  return llvm::join(llvm::map_to_vector(op.nodes, getFirstPart), " + ");
}

static std::string summarize(const PartitionReport &report) {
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

void xlakit::printReport(const PartitionReport &report, bool allOps,
                         raw_ostream &os) {
  printTable(report, allOps, os);
  os << '\n';
  for (auto [index, partition] : llvm::enumerate(report.partitions)) {
    Totals totals = sumIn(report, index);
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
  os << xlart::escape(summarize(report)) << '\n';
  for (const std::string &advice : report.advice)
    os << "note: " << xlart::escape(advice) << '\n';
  if (report.checkedAgainst.empty())
    os << "note: this profile was not checked against a vendor's tool\n";
}

void xlakit::printMerges(ArrayRef<MergeSummary> merges, raw_ostream &os) {
  for (const MergeSummary &merge : merges) {
    SmallVector<std::string> facts;
    if (merge.isLayer)
      facts.push_back("is a layer of its own");
    if (!merge.intoNext.empty())
      facts.push_back("merges into the next " +
                      llvm::join(merge.intoNext, ", "));
    if (!merge.intoPrevious.empty())
      facts.push_back("merges into the previous " +
                      llvm::join(merge.intoPrevious, ", "));
    if (facts.empty())
      facts.push_back("merges into nothing, so a partition ends there");
    os << merge.op << ": " << llvm::join(facts, "; ") << '\n';
  }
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

void xlakit::printReportAsJSON(const PartitionReport &report, raw_ostream &os) {
  json::Array ops, partitions;
  for (const Row &op : report.ops) {
    json::Value reason = nullptr;
    if (op.refusal)
      reason = json::Object{{"rule", op.refusal->rule},
                            {"limit", toUTF8(op.refusal->limit)},
                            {"actual", toUTF8(op.refusal->actual)},
                            {"message", toUTF8(op.refusal->message)}};
    ops.push_back(json::Object{{"op", op.name},
                               {"kind", op.kind},
                               {"nodes", toStrings(op.nodes)},
                               {"runs_on", getPlace(report, op)},
                               {"multiply_adds", op.multiplyAdds},
                               {"reason", std::move(reason)}});
  }
  for (auto [index, partition] : llvm::enumerate(report.partitions))
    partitions.push_back(json::Object{
        {"name", partition.name},
        {"multiply_adds", sumIn(report, index).multiplyAdds.getConstant()},
        {"inputs", describeCrossings(partition.inputs)},
        {"outputs", describeCrossings(partition.outputs)}});
  json::Value checked = nullptr;
  if (!report.checkedAgainst.empty())
    checked = toUTF8(report.checkedAgainst);
  os << formatv("{0:2}\n", json::Value(json::Object{
                               {"accelerator", toUTF8(report.accelerator)},
                               {"checked_against", std::move(checked)},
                               {"signature", toUTF8(report.signature.name)},
                               {"ops", std::move(ops)},
                               {"partitions", std::move(partitions)},
                               {"multiply_adds",
                                sumAll(report).multiplyAdds.getConstant()},
                               {"offloaded_share", getShare(report)},
                               {"advice", toStrings(report.advice)}}));
}

void xlakit::printMergesAsJSON(ArrayRef<MergeSummary> merges, raw_ostream &os) {
  json::Object ops;
  for (const MergeSummary &merge : merges)
    ops[merge.op] =
        json::Object{{"layer", merge.isLayer},
                     {"into_next", toStrings(merge.intoNext)},
                     {"into_previous", toStrings(merge.intoPrevious)}};
  os << formatv("{0:2}\n", json::Value(std::move(ops)));
}

//===----------------------------------------------------------------------===//
// The picture
//===----------------------------------------------------------------------===//

static std::string getNote(const Row &op) {
  if (op.refusal)
    return op.refusal->message;
  return op.multiplyAdds > 0 ? count(*op.multiplyAdds, "multiply-add") : "";
}

Diagram xlakit::drawReport(const PartitionReport &report) {
  // In the order of Place, and then for the model's inputs and outputs.
  Diagram diagram;
  diagram.styles = {{report.accelerator, "#cfe8ff", "#1565a8"},
                    {"host", "#ffe2c2", "#b3560a"},
                    {"boundary: copies nothing", "#f0f0f0", "#6b6b6b"},
                    {"input or output", "#ffffff", "#6b6b6b"}};
  size_t portStyle = diagram.styles.size() - 1;
  diagram.title = summarize(report);
  for (const PartitionReport::Partition &partition : report.partitions)
    diagram.groups.push_back(partition.name);

  std::map<std::pair<Link::Kind, size_t>, size_t> boxes;
  auto addBox = [&](Link::Kind kind, size_t index, Diagram::Box box) {
    boxes[{kind, index}] = diagram.boxes.size();
    diagram.boxes.push_back(std::move(box));
  };
  for (auto [kind, ports] :
       {std::pair{Link::Kind::Input, &report.signature.inputs},
        {Link::Kind::Output, &report.signature.outputs}})
    for (auto [index, port] : llvm::enumerate(*ports))
      addBox(kind, index,
             {port.name, graph::describe(port.type), "", portStyle});
  for (auto [index, op] : llvm::enumerate(report.ops))
    if (!op.isNested)
      addBox(Link::Kind::Op, index,
             {getTitle(op), getNodes(op), getNote(op),
              static_cast<size_t>(op.place), op.partition});

  for (const Link &link : report.links) {
    Diagram::Arrow arrow{boxes.at({link.from.kind, link.from.index}),
                         boxes.at({link.to.kind, link.to.index})};
    if (diagram.boxes[arrow.from].group != diagram.boxes[arrow.to].group)
      arrow.label = count(getBytes(cast<RankedTensorType>(link.type)), "byte");
    diagram.arrows.push_back(std::move(arrow));
  }
  return diagram;
}
