//===- Placement.cpp - Which ops run on the GPU ---------------------------===//

#include "Dialect/Vulkan/Transforms/Placement.h"

#include "Dialect/Graph/Constants.h"
#include "Dialect/Graph/GraphOps.h"
#include "Dialect/Graph/Signature.h"
#include "Dialect/Graph/Utils/QuantizedKernels.h"
#include "Dialect/Vulkan/IR/Vulkan.h"
#include "Text.h"

#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;
using vulkan::VulkanDialect;

//===----------------------------------------------------------------------===//
// One op
//===----------------------------------------------------------------------===//

static SmallVector<Type> getAllTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return types;
}

static int64_t countElements(Type tensor) {
  return cast<RankedTensorType>(tensor).getNumElements();
}

/// Holds if `op` can have a kernel, given types and bounds that suit it.
static bool hasKernel(Operation *op) {
  return op->hasTrait<trait::Broadcasting>() ||
         op->hasTrait<trait::Reshaping>() ||
         isa<WeightedLayer, WindowedLayer, SizedByOperands, AssertOp, MatMulOp,
             SoftmaxOp, L2NormalizeOp, ReduceOp, ArgMaxOp, ArgMinOp, ScanOp,
             TransposeOp, ReverseOp, ConcatOp, GatherOp, GatherNdOp,
             ScatterNdOp, TableOp, UpdateSliceOp>(op);
}

/// Returns the operands that give the sizes or bounds of `op`, which its
/// kernel needs as constants; or nothing if it has no kernel.
static std::optional<ValueRange> getBounds(Operation *op) {
  if (!hasKernel(op))
    return std::nullopt;
  if (auto slice = dyn_cast<StridedSliceOp>(op)) {
    // Each dimension may give one element or all, wherever the bounds are.
    uint64_t fixed =
        slice.getShrinkMask() | (slice.getBeginMask() & slice.getEndMask());
    if (std::cmp_greater_equal(llvm::countr_one(fixed),
                               slice.getStrides().size()))
      return ValueRange();
  }
  if (auto slice = dyn_cast<SliceOp>(op)) {
    std::optional<HostTensor> size = HostTensor::match(slice.getSize());
    if (size && !llvm::is_contained(size->getInts(), -1))
      return ValueRange();
  }
  auto sized = dyn_cast<SizedByOperands>(op);
  return sized ? ValueRange(sized.getSizeOperands()) : ValueRange();
}

/// The parallel forms of these ops compare all pairs.
static bool needsTooManySteps(Operation *op) {
  constexpr int64_t kMaxLength = 1 << 14, kMaxPairs = 1 << 28;
  int64_t length = 0;
  if (auto topK = dyn_cast<TopKOp>(op))
    length = topK.getInput().getType().getShape().back();
  if (auto scatter = dyn_cast<ScatterNdOp>(op))
    length =
        llvm::product_of(scatter.getIndices().getType().getShape().drop_back());
  return length > kMaxLength ||
         (length > 0 &&
          length * countElements(op->getOperand(0).getType()) > kMaxPairs);
}

bool vulkan::isUnscaledLayer(Operation *op) {
  auto hasUnitSteps = [](Value tensor, unsigned bits) {
    auto type =
        dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(tensor));
    return type && type.getScale() == 1 && type.getZeroPoint() == 0 &&
           type.getStorageTypeIntegralWidth() == bits;
  };
  return op->getNumOperands() == 2 && hasUnitSteps(op->getOperand(0), 8) &&
         hasUnitSteps(op->getOperand(1), 8) &&
         hasUnitSteps(op->getResult(0), 32);
}

bool vulkan::hasWideResult(Operation *op) {
  return isa<DenseOp>(op) && isQuantized(op->getResult(0)) &&
         getElementBytes(getElementTypeOrSelf(op->getResult(0))) > 2;
}

/// A kernel scales exactly only sums of 32 bits, by less than this.
static bool needsFloat64(Operation *op) {
  constexpr double kMaxScale = 1 << 26;
  if (!vulkan::hasWideResult(op))
    return false;
  Value bias = cast<DenseOp>(op).getBias();
  return getElementBytes(getElementTypeOrSelf(op->getOperand(0))) > 1 ||
         (bias && getElementBytes(getElementTypeOrSelf(bias)) > 4) ||
         *llvm::max_element(getSumScales(op)) >= kMaxScale;
}

static std::string findTypeObstacle(Operation *op, Type type,
                                    const vulkan::Device &device) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return "a list";
  if (!tensor.hasStaticShape())
    return "a shape that is known only at run time";
  if (tensor.getNumElements() == 0)
    return "an empty tensor";
  Type element = tensor.getElementType();
  bool isWidened = element.isF16() && isa<CastOp>(op) &&
                   getElementTypeOrSelf(op->getResult(0)).isF32();
  if (isa<FloatType>(element) && !element.isF32() && !isWidened)
    return getNumPyName(element);
  // Narrow elements may be widened on the way.
  if (tensor.getNumElements() * std::max<int64_t>(getElementBytes(element), 4) >
      device.bufferBytes)
    return "a tensor too large for the device's buffers";
  return "";
}

/// Returns what keeps `op` on the host, or an empty string.
static std::string findObstacle(Operation *op, const vulkan::Device &device) {
  if (isa<IfOp, WhileOp>(op))
    return "control flow";
  if (isa<CustomOp>(op))
    return "a custom op";
  if (op->hasTrait<trait::AccessesVariable>())
    return "the model's state";
  for (Type type : getAllTypes(op))
    if (std::string why = findTypeObstacle(op, type, device); !why.empty())
      return why;
  if (needsFloat64(op))
    return "a scale that takes float64";
  std::optional<ValueRange> bounds = getBounds(op);
  std::string name = op->getName().stripDialect().str();
  if (!bounds)
    return "no kernel for " + name;
  if (!llvm::all_of(*bounds, [](Value x) { return HostTensor::match(x); }))
    return "bounds that are known only at run time";
  return needsTooManySteps(op) ? "a " + name + " too long for its kernel" : "";
}

//===----------------------------------------------------------------------===//
// A whole model
//===----------------------------------------------------------------------===//

using Obstacles = llvm::MapVector<Operation *, std::string>;

/// A loop's counter, or arithmetic on a shape, is not worth a trip to the GPU.
static void keepScalarsOnHost(Obstacles &obstacles) {
  constexpr int64_t kMaxElements = 16;
  llvm::EquivalenceClasses<Operation *> connected;
  for (auto &[op, obstacle] : obstacles) {
    if (!obstacle.empty())
      continue;
    connected.insert(op);
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp();
          connected.contains(producer))
        connected.unionSets(op, producer);
  }
  DenseSet<Operation *> large;
  for (auto &[op, obstacle] : obstacles)
    if (obstacle.empty() && llvm::any_of(getAllTypes(op), [](Type type) {
          return countElements(type) > kMaxElements;
        }))
      large.insert(connected.getLeaderValue(op));
  for (auto &[op, obstacle] : obstacles)
    if (obstacle.empty() && !large.contains(connected.getLeaderValue(op)))
      obstacle = "scalars and shapes beside other host work";
}

static Obstacles findObstacles(func::FuncOp function,
                               const vulkan::Device &device) {
  Obstacles obstacles;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa_and_present<GraphDialect>(op->getDialect()) &&
        !isa<ConstantOp, YieldOp>(op))
      obstacles[op] = findObstacle(op, device);
  });
  if (llvm::any_of(obstacles, [](auto &op) { return !op.second.empty(); }))
    keepScalarsOnHost(obstacles);
  return obstacles;
}

vulkan::OpSet vulkan::chooseGPUOps(ModuleOp module, const Device &device) {
  Builder b(module);
  OpSet chosen;
  llvm::MapVector<StringAttr, SmallVector<Operation *>> refused;
  for (auto function : module.getOps<func::FuncOp>()) {
    for (auto &[op, obstacle] : findObstacles(function, device)) {
      if (obstacle.empty())
        chosen.insert(op);
      else
        refused[b.getStringAttr(obstacle)].push_back(op);
    }
  }
  SmallVector<Attribute> reasons;
  for (auto &[reason, ops] : refused) {
    SmallVector<StringRef> nodes = getNodeNames(ops.front()->getLoc());
    reasons.push_back(
        b.getArrayAttr({reason, b.getStringAttr(nodes.empty() ? "" : nodes[0]),
                        b.getI64IntegerAttr(std::ssize(ops))}));
  }
  module->setAttr(
      VulkanDialect::kPlacementAttr,
      b.getDictionaryAttr({{"gpu", b.getI64IntegerAttr(chosen.size())},
                           {"host", b.getArrayAttr(reasons)}}));
  return chosen;
}

ModuleOp vulkan::getDeviceModule(ModuleOp module) {
  auto nested = module.getOps<ModuleOp>();
  return nested.empty() ? nullptr : *nested.begin();
}

Placement vulkan::getPlacement(ModuleOp module) {
  Placement placement;
  auto record =
      module->getAttrOfType<DictionaryAttr>(VulkanDialect::kPlacementAttr);
  placement.gpuOps = record.getAs<IntegerAttr>("gpu").getInt();
  for (auto entry : record.getAs<ArrayAttr>("host").getAsRange<ArrayAttr>()) {
    placement.reasons.push_back({cast<StringAttr>(entry[0]).str(),
                                 cast<StringAttr>(entry[1]).str(),
                                 cast<IntegerAttr>(entry[2]).getInt()});
    placement.hostOps += placement.reasons.back().count;
  }
  for (auto part : getDeviceModule(module).getOps<func::FuncOp>()) {
    ++placement.parts;
    placement.dispatches += llvm::count_if(part.front(), [](Operation &op) {
      return isa<KernelOp, DispatchOp>(op);
    });
  }
  return placement;
}

std::string Placement::toText() const {
  auto count = [](int64_t n, StringRef one, StringRef many) {
    return (Twine(n) + " " + (n == 1 ? one : many)).str();
  };
  std::string text = count(gpuOps, "op", "ops") + " on the GPU, in " +
                     count(parts, "part", "parts") + " and " +
                     count(dispatches, "dispatch", "dispatches") + "; " +
                     std::to_string(hostOps) + " on the host\n";
  for (const HostOps &ops : reasons) {
    text += "  " + std::to_string(ops.count) + " for " + ops.reason;
    if (!ops.firstNode.empty())
      text +=
          (ops.count == 1 ? ": " : ", such as ") + xlart::quote(ops.firstNode);
    text += '\n';
  }
  return text;
}
