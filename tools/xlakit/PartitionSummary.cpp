//===- PartitionSummary.cpp - What xlakit partition shows -----------------===//

#include "PartitionSummary.h"

#include "Driver/PartitionText.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::wording;
namespace json = llvm::json;
using llvm::formatv;
using Link = PartitionReport::Link;
using Row = PartitionReport::Op;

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

void xlakit::printMergesAsJSON(ArrayRef<MergeSummary> merges, raw_ostream &os) {
  json::Object ops;
  for (const MergeSummary &merge : merges)
    ops[merge.op] = json::Object{{"layer", merge.isLayer},
                                 {"into_next", merge.intoNext},
                                 {"into_previous", merge.intoPrevious}};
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
    diagram.groups.push_back({partition.name});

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
