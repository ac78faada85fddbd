//===- PartitionReport.cpp - Says where each op runs ----------------------===//

#include "Conversion/GraphToAccel/Operators.h"
#include "Dialect/Accel/AccelOps.h"
#include "Driver/PartitionParts.h"

using namespace mlir;
using namespace mlir::xlakit;
using accel::PartitionOp;
using Link = PartitionReport::Link;
using Place = PartitionReport::Place;

/// Returns true if `op` is a view that a partition reads, or that shows one's
/// result.
static bool isAtBoundary(Operation *op) {
  if (!isView(op))
    return false;
  if (getViewed(op->getResult(0)).getDefiningOp<PartitionOp>())
    return true;
  return llvm::all_of(op->getUsers(), [](Operation *user) {
    return isa<PartitionOp>(user) || isAtBoundary(user);
  });
}

static PartitionReport::Op describeOp(Operation *op,
                                      std::optional<size_t> partition) {
  PartitionReport::Op row;
  row.name = accel::getOperatorName(op);
  row.kind = accel::getKind(op);
  for (StringRef node : graph::getNodeNames(op->getLoc()))
    row.nodes.push_back(node.str());
  row.partition = partition;
  row.place = partition          ? Place::Accelerator
              : isAtBoundary(op) ? Place::Boundary
                                 : Place::Host;
  if (accel::RefusalAttr refusal = accel::getRefusal(op))
    row.refusal = {refusal.getRule().str(), refusal.getLimit().str(),
                   refusal.getActual().str(), refusal.getMessage().str()};
  graph::ShapeContext shapes;
  row.multiplyAdds = graph::countMultiplyAdds(op, shapes).getConstant();
  row.isNested = !isa<func::FuncOp, PartitionOp>(op->getParentOp());
  return row;
}

/// Returns the input or the op that computes `value`, or nothing for a
/// constant.
static std::optional<Link::End>
findSource(Value value, const DenseMap<Operation *, size_t> &rows) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (isa<PartitionOp>(owner))
      return findSource(owner->getOperand(argument.getArgNumber()), rows);
    return Link::End{Link::Kind::Input, argument.getArgNumber()};
  }
  Operation *producer = value.getDefiningOp();
  if (auto partition = dyn_cast<PartitionOp>(producer))
    return findSource(partition.getBody()->back().getOperand(
                          cast<OpResult>(value).getResultNumber()),
                      rows);
  if (auto found = rows.find(accel::getWhole(producer)); found != rows.end())
    return Link::End{Link::Kind::Op, found->second};
  // The views that pad a rank are no ops of the model.
  return isView(producer) ? findSource(producer->getOperand(0), rows)
                          : std::nullopt;
}

void xlakit::describePartitions(func::FuncOp function,
                                PartitionReport &report) {
  TensorNames names(function, report.signature);
  DenseMap<Operation *, size_t> rows;
  auto link = [&](Value value, Link::End to) {
    if (std::optional<Link::End> from = findSource(value, rows))
      report.links.push_back({*from, to, value.getType()});
  };
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<PartitionOp>(op)) {
      auto getPorts = [&](ValueRange tensors) {
        return llvm::map_to_vector(
            tensors, [&](Value tensor) { return names.getPort(tensor); });
      };
      report.partitions.push_back({getPartitionName(report.partitions.size()),
                                   getPorts(op->getOperands()),
                                   getPorts(op->getResults())});
      return;
    }
    std::optional<size_t> partition;
    if (isa<PartitionOp>(op->getParentOp()))
      partition = report.partitions.size() - 1;
    if (!(partition ? accel::isWholeOperator(op)
                    : accel::getRefusal(op) != nullptr))
      return;
    size_t row = report.ops.size();
    if (report.ops.emplace_back(describeOp(op, partition)).isNested)
      return;
    for (Value input : accel::getAllInputs(op))
      link(input, {Link::Kind::Op, row});
    rows[op] = row;
  });
  for (OpOperand &output : function.front().back().getOpOperands())
    link(output.get(), {Link::Kind::Output, output.getOperandNumber()});
}
