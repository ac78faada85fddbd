//===- HalvePrecision.cpp - Stores and multiplies in float16 --------------===//

#include "Dialect/Graph/Constants.h"
#include "Dialect/Vulkan/IR/Device.h"
#include "Dialect/Vulkan/Transforms/Passes.h"
#include "Dialect/Vulkan/Transforms/Phases.h"
#include "Dialect/Vulkan/Transforms/Reads.h"
#include "Dialect/Vulkan/Transforms/Reductions.h"
#include "Dialect/Vulkan/Transforms/Schedules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::xlakit::vulkan {
#define GEN_PASS_DEF_HALVEPRECISIONPASS
#include "Dialect/Vulkan/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::vulkan

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::vulkan;

static bool holdsFloats(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  return type.hasStaticShape() && type.getElementType().isF32();
}

/// The flag lets a device flush what is too small for a normal float16.
static Value convert(OpBuilder &b, Location loc, Value scalar) {
  auto flags =
      arith::FastMathFlagsAttr::get(b.getContext(), arith::FastMathFlags::afn);
  if (scalar.getType().isF16())
    return arith::ExtFOp::create(b, loc, b.getF32Type(), scalar, flags);
  return arith::TruncFOp::create(b, loc, b.getF16Type(), scalar, nullptr,
                                 flags);
}

/// Turns a tensor of float32 into float16, or the other way.
static linalg::GenericOp convertAll(OpBuilder &b, Value tensor) {
  auto from = cast<RankedTensorType>(tensor.getType());
  RankedTensorType type =
      from.clone(holdsFloats(tensor) ? Type(b.getF16Type()) : b.getF32Type());
  AffineMap identity = b.getMultiDimIdentityMap(type.getRank());
  Location loc = b.getInsertionBlock()->getParentOp()->getLoc();
  Value empty = tensor::EmptyOp::create(b, loc, type, ValueRange());
  return linalg::GenericOp::create(
      b, loc, type, tensor, empty, ArrayRef({identity, identity}),
      SmallVector(type.getRank(), utils::IteratorType::parallel),
      [&](OpBuilder &inside, Location, ValueRange in) {
        linalg::YieldOp::create(inside, loc, convert(inside, loc, in[0]));
      });
}

static BlockArgument getArgument(OpOperand &input) {
  return cast<KernelOp>(input.getOwner())
      .getBody()
      ->getArgument(input.getOperandNumber());
}

/// Has all kernels that read `buffer` find float16 there.
static void halveBuffer(Value buffer) {
  for (OpOperand &use : buffer.getUses()) {
    auto kernel = cast<KernelOp>(use.getOwner());
    if (&use == &kernel.getOutputMutable())
      continue;
    BlockArgument tensor = getArgument(use);
    auto b = OpBuilder::atBlockBegin(kernel.getBody());
    tensor.setType(cast<ShapedType>(tensor.getType()).clone(b.getF16Type()));
    linalg::GenericOp widened = convertAll(b, tensor);
    tensor.replaceAllUsesExcept(widened.getResult(0), widened);
    buffer.setType(
        MemRefType::get({countPaddedBytes(tensor.getType())}, b.getI8Type()));
  }
}

static bool isFloatProduct(linalg::GenericOp op) {
  return op && Product::match(op) && llvm::all_of(op.getInputs(), holdsFloats);
}

/// Statistics, such as a sum of squares, are few and may be large.
static bool shouldHalveOutput(KernelOp kernel) {
  Phase last = getPhases(kernel).back();
  auto type = cast<ShapedType>(last.tensor.getType());
  if (!holdsFloats(last.tensor) || last.transposition ||
      !kernel.getOutput().getDefiningOp<memref::AllocOp>() ||
      !llvm::all_of(kernel.getOutput().getUsers(), llvm::IsaPred<KernelOp>))
    return false;
  if (last.reduction && !isFloatProduct(last.reduction) &&
      last.reduction.getIndexingMapsArray()[0].isProjectedPermutation(true))
    return false;
  // Threads must be able to store whole words of each row.
  int64_t rows = std::max<int64_t>(countSharedRows(kernel), 1);
  int64_t columns = type.getRank() > 0 ? type.getShape().back() : 1;
  if (std::optional<unsigned> loop =
          last.reduction ? getColumnLoop(last.reduction) : std::nullopt)
    columns = last.reduction.getStaticLoopRanges()[*loop];
  return columns % kLanes == 0 && type.getNumElements() / rows % kLanes == 0;
}

/// Threads that store whole words of halves take more rows to a workgroup, and
/// those may not fit its shared memory. The output then stays as it is.
static void halveOutput(KernelOp kernel, Scheduler &scheduler) {
  Value whole = kernel.getYielded();
  Operation *yield = kernel.getBody()->getTerminator();
  OpBuilder b(yield);
  yield->setOperand(0, convertAll(b, whole).getResult(0));
  if (!countSharedRows(kernel) || std::isfinite(scheduler.estimate(kernel)))
    return halveBuffer(kernel.getOutput());
  yield->setOperand(0, whole);
  prune(kernel);
}

/// Returns null if a finite weight is too large for float16.
static ElementsAttr halve(ElementsAttr weights) {
  constexpr double kLargest = 65504;
  auto type = cast<RankedTensorType>(weights.getType());
  graph::HostTensor source = graph::HostTensor::get(weights, type).value();
  graph::HostTensorBuilder halves(
      type.clone(Float16Type::get(type.getContext())));
  for (int64_t i = 0; i < source.size(); ++i) {
    double weight = source.getFloat(i);
    if (std::isfinite(weight) && std::abs(weight) > kLargest)
      return nullptr;
    halves.setFloat(i, weight);
  }
  return halves.finish();
}

namespace {
struct HalvePrecisionPass
    : vulkan::impl::HalvePrecisionPassBase<HalvePrecisionPass> {
  void runOnOperation() override {
    SmallVector<KernelOp> kernels;
    getOperation().walk([&](KernelOp kernel) { kernels.push_back(kernel); });
    for (KernelOp kernel : kernels)
      for (const Phase &phase : getPhases(kernel))
        if (isFloatProduct(phase.reduction))
          halveWeights(phase.reduction);
    placeWeights();
    Device gpu = Device::lookUp(getOperation());
    Scheduler scheduler(gpu);
    for (KernelOp kernel : kernels) {
      if (shouldHalveOutput(kernel))
        halveOutput(kernel, scheduler);
      // Elsewhere, rounding a factor that is not stored would only cost time.
      linalg::GenericOp op = getPhases(kernel).back().reduction;
      if (gpu.matrix && !countSharedRows(kernel) && isFloatProduct(op) &&
          !tooLarge.contains(op))
        halveFactors(op);
    }
    halved.clear();
    tooLarge.clear();
  }

  /// Only for weights that are factors as they are.
  void halveWeights(linalg::GenericOp product) {
    auto kernel = cast<KernelOp>(product->getParentOp());
    for (Value factors : product.getInputs()) {
      while (isa_and_present<tensor::ExtractSliceOp>(
          (factors = skipReshapes(factors)).getDefiningOp()))
        factors = factors.getDefiningOp()->getOperand(0);
      auto argument = dyn_cast<BlockArgument>(factors);
      if (!argument)
        continue;
      OpOperand &input = kernel.getInputsMutable()[argument.getArgNumber()];
      auto whole = input.get().getDefiningOp<BufferOp>();
      if (!whole || !whole.getValue())
        continue;
      auto [entry, isNew] = halved.try_emplace(*whole.getValue());
      if (isNew)
        entry->second = halve(*whole.getValue());
      if (!entry->second) {
        tooLarge.insert(product);
        continue;
      }
      auto own = cast<BufferOp>(OpBuilder(whole).clone(*whole));
      own.setValueAttr(entry->second);
      input.set(own);
      halveBuffer(own);
      if (whole->use_empty())
        whole.erase();
    }
  }

  static void halveFactors(linalg::GenericOp product) {
    for (OpOperand *input : product.getDpsInputOperands()) {
      OpBuilder b(product);
      input->set(convertAll(b, input->get()).getResult(0));
      BlockArgument factor = product.getMatchingBlockArgument(input);
      factor.setType(b.getF16Type());
      b.setInsertionPointToStart(product.getBody());
      Value wide = convert(b, product.getLoc(), factor);
      factor.replaceAllUsesExcept(wide, wide.getDefiningOp());
    }
  }

  /// Closes the gaps that halving left.
  void placeWeights() {
    WeightPool pool;
    getOperation().walk([&](BufferOp op) {
      if (op.getValue())
        op.setOffset(pool.place(*op.getValue()));
    });
  }

  DenseMap<Attribute, ElementsAttr> halved;
  DenseSet<Operation *> tooLarge;
};
} // namespace
