//===- Vulkan.cpp - The GPU's buffers and commands ------------------------===//

#include "Dialect/Vulkan/IR/Vulkan.h"

#include "Dialect/Exec/IR/Exec.h"
#include "Dialect/Graph/Constants.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

#include "Dialect/Vulkan/IR/VulkanDialect.cpp.inc"
#include "Dialect/Vulkan/IR/VulkanEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/Vulkan/IR/VulkanAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/Vulkan/IR/Vulkan.cpp.inc"

void VulkanDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Dialect/Vulkan/IR/VulkanAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Dialect/Vulkan/IR/Vulkan.cpp.inc"
      >();
}

static bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape();
}

/// Threads are given their elements before any run-time size is known.
static bool hasStaticParallelLoops(linalg::GenericOp op) {
  SmallVector<unsigned> loops;
  op.getParallelDims(loops);
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  return llvm::all_of(op->getResultTypes(), isStaticTensor) &&
         llvm::all_of(loops, [&](unsigned loop) {
           return ShapedType::isStatic(sizes[loop]);
         });
}

LogicalResult KernelOp::verifyRegions() {
  if (getBody()->getNumArguments() != getInputs().size())
    return emitOpError("needs one argument for each input");
  if (!llvm::all_of(getBody()->getArgumentTypes(), isStaticTensor))
    return emitOpError("needs inputs of static shape");
  for (auto op : getOps<linalg::GenericOp>())
    if (op.getNumReductionLoops() > 0 && op.hasDynamicShape() &&
        !hasStaticParallelLoops(op))
      return op.emitOpError(
          "can have run-time sizes only in the loops that it reduces");
  for (auto op : getOps<tensor::InsertSliceOp>())
    if (!op.getStrides().empty())
      return op.emitOpError("needs static strides in a kernel");
  return success();
}

LogicalResult ShareOp::verify() {
  if (getType().getNumElements() % getRows() != 0)
    return emitOpError("needs rows that divide its elements");
  return success();
}

LogicalResult WordsOp::verify() {
  if (countBytes(getBytes().getType()) != countBytes(getType()))
    return emitOpError("needs a word for each four bytes");
  return success();
}

LogicalResult DispatchOp::verify() {
  if (getWorkgroups().size() != 2 ||
      getBindings().size() != getBuffers().size())
    return emitOpError(
        "needs two counts of workgroups, and a binding for each buffer");
  return success();
}

int64_t vulkan::countBytes(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return type.getNumElements() * graph::getElementBytes(type.getElementType());
}

int64_t vulkan::countPaddedBytes(Type tensor) {
  return llvm::alignTo(countBytes(tensor), abi::kBindingAlignment);
}

int64_t WeightPool::place(ElementsAttr value) {
  auto [entry, isNew] = offsets.try_emplace(value, bytes);
  if (isNew)
    bytes += countPaddedBytes(value.getType());
  return entry->second;
}

vulkan::abi::ByteRange vulkan::locate(Value buffer) {
  uint64_t bytes = cast<MemRefType>(buffer.getType()).getNumElements();
  if (auto planned = buffer.getDefiningOp<exec::ArenaOp>()) {
    assert(planned.getOffset() % abi::kBindingAlignment == 0 &&
           "an offset is a sum of padded sizes");
    return {abi::Pool::Arena, planned.getOffset(), bytes};
  }
  auto op = cast<BufferOp>(buffer.getDefiningOp());
  if (op.getMemory() == Memory::Weights)
    return {abi::Pool::Weights, op.getOffset(), bytes};
  if (op.getMemory() != Memory::Resident)
    return {abi::Pool::Staging, op.getOffset(), bytes};
  // What lasts between parts lies after what each may overwrite.
  auto planned = op->getParentOfType<ModuleOp>()->getAttrOfType<IntegerAttr>(
      exec::ExecDialect::kArenaBytesAttr);
  return {abi::Pool::Arena, planned.getInt() + op.getOffset(), bytes};
}

vulkan::abi::ByteRange vulkan::join(const abi::ByteRange &a,
                                    const abi::ByteRange &b) {
  uint64_t begin = std::min(a.offset, b.offset);
  return {a.pool, begin,
          std::max(a.offset + a.bytes, b.offset + b.bytes) - begin};
}
