//===- PartitionNames.cpp - Names what crosses a boundary -----------------===//

#include "Conversion/GraphToAccel/Operators.h"
#include "Dialect/Accel/AccelOps.h"
#include "Driver/PartitionParts.h"
#include "Driver/PortJSON.h"

using namespace mlir;
using namespace mlir::xlakit;

bool xlakit::isView(Operation *op) {
  auto reshape = dyn_cast_if_present<graph::ReshapeOp>(op);
  return reshape && accel::isLoneReshape(op) &&
         isa<func::FuncOp>(op->getParentOp()) &&
         reshape.getInput().getType().hasStaticShape() &&
         reshape.getType().hasStaticShape();
}

Value xlakit::getViewed(Value tensor) {
  while (isView(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

std::string xlakit::takeName(StringRef name, llvm::StringSet<> &taken) {
  std::string unique = name.str();
  for (int64_t repeat = 1; !taken.insert(unique).second; ++repeat)
    unique = (name + "_" + Twine(repeat)).str();
  return unique;
}

std::string xlakit::getPartitionName(size_t index) {
  return "npu_" + std::to_string(index);
}

TensorNames::TensorNames(func::FuncOp function,
                         const graph::Signature &signature) {
  llvm::StringSet<> taken;
  auto add = [&](Value tensor, StringRef name) {
    if (!names.contains(tensor))
      names[tensor] = takeName(toUTF8(name), taken);
  };
  for (auto [input, port] :
       llvm::zip_equal(function.getArguments(), signature.inputs))
    add(input, port.name);
  for (auto [output, port] : llvm::zip_equal(
           function.front().back().getOperands(), signature.outputs))
    add(getViewed(output), port.name);
  for (Operation &op : function.front()) {
    if (isView(&op) || isa<graph::ConstantOp>(op))
      continue;
    auto partition = dyn_cast<accel::PartitionOp>(op);
    for (OpResult result : op.getResults()) {
      Value computed = result;
      if (partition)
        computed =
            partition.getBody()->back().getOperand(result.getResultNumber());
      SmallVector<StringRef> nodes = graph::getNodeNames(computed.getLoc());
      add(result, nodes.empty() || nodes[0].empty()
                      ? "tensor_" + std::to_string(names.size())
                      : nodes[0].str());
    }
  }
}

graph::Port TensorNames::getPort(Value tensor) const {
  return {names.lookup(getViewed(tensor)), "", graph::getTensorType(tensor)};
}
