//===- GraphToCPU.cpp - Gives layers their tiled kernels ------------------===//

#include "Conversion/GraphToCPU/Tiles.h"
#include "Conversion/GraphToLinalg/Lowering.h"
#include "Conversion/InternalPasses.h"
#include "Dialect/CPU/CPU.h"
#include "Dialect/Exec/Exec.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::xlakit {
#define GEN_PASS_DEF_GRAPHTOCPUPASS
#include "Conversion/InternalPasses.h.inc"
} // namespace mlir::xlakit

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::graph;

namespace {

/// A constant read as a matrix with one column for each output channel.
struct Matrix {
  Value constant;
  int64_t depth, columns;
  /// The strides that lead to an element.
  int64_t depthStride, columnStride;
};

class KernelSelector {
public:
  explicit KernelSelector(Machine machine) : machine(machine) {}

  Value lowerConv(Lowering &l, Conv2DOp op);
  Value lowerDepthwise(Lowering &l, DepthwiseConv2DOp op);
  Value lowerDense(Lowering &l, DenseOp op);
  Value lowerMatMul(Lowering &l, MatMulOp op);

private:
  Value pack(Lowering &l, const Matrix &matrix, int64_t blockWidth);
  Value packBias(Lowering &l, Value bias, int64_t columns);
  Value makeGemm(Lowering &l, Value input, const Matrix &weights, Value bias,
                 ArrayRef<int64_t> window = {}, ArrayRef<int64_t> strides = {},
                 ArrayRef<int64_t> dilations = {});

  Machine machine;
  /// So that a weight with several users is stored once.
  DenseMap<std::tuple<Attribute, int64_t, int64_t, int64_t>, ElementsAttr>
      packed;
};

} // namespace

/// Returns the matrix in blocks of columns, each [depth][its columns], with the
/// last one padded to whole vectors.
Value KernelSelector::pack(Lowering &l, const Matrix &matrix,
                           int64_t blockWidth) {
  ElementsAttr &result =
      packed[{matrix.constant.getDefiningOp<ConstantOp>().getValue(),
              matrix.depth, matrix.depthStride, blockWidth}];
  if (result)
    return lowerConstant(l, result);
  HostTensor source = HostTensor::match(matrix.constant).value();
  int64_t padded = llvm::alignTo(matrix.columns, machine.lanes);
  HostTensorBuilder data(
      RankedTensorType::get(matrix.depth * padded, l.element));
  for (int64_t first = 0; first < matrix.columns; first += blockWidth) {
    int64_t width = std::min(blockWidth, padded - first);
    for (int64_t k = 0; k < matrix.depth; ++k)
      for (int64_t j = 0; j < std::min(width, matrix.columns - first); ++j)
        data.setElement(first * matrix.depth + k * width + j,
                        source.getElement(k * matrix.depthStride +
                                          (first + j) * matrix.columnStride));
  }
  result = data.finish();
  return lowerConstant(l, result);
}

/// Returns what the sums start from: a constant bias, or else zeros.
Value KernelSelector::packBias(Lowering &l, Value bias, int64_t columns) {
  HostTensorBuilder data(
      RankedTensorType::get(llvm::alignTo(columns, machine.lanes), l.element));
  if (std::optional<HostTensor> source = HostTensor::match(bias))
    for (int64_t j = 0; j < columns; ++j)
      data.setElement(j, source->getElement(j));
  return arith::ConstantOp::create(l, cast<TypedAttr>(data.finish()));
}

/// Gives `kernel` an empty epilogue, and adds a bias that is not constant.
static Value finishKernel(Lowering &l, cpu::KernelOp kernel, Value bias) {
  {
    OpBuilder::InsertionGuard guard(l);
    Block *body =
        l.createBlock(&kernel.getEpilogue(), {}, l.element, l.getLoc());
    cpu::YieldOp::create(l, body->getArgument(0));
  }
  return addBias(l, kernel->getResult(0),
                 HostTensor::match(bias) ? nullptr : l.get(bias));
}

Value KernelSelector::makeGemm(Lowering &l, Value input, const Matrix &weights,
                               Value bias, ArrayRef<int64_t> window,
                               ArrayRef<int64_t> strides,
                               ArrayRef<int64_t> dilations) {
  Dim rows = 1;
  for (Dim size : ArrayRef(l.shape).drop_back())
    rows = rows * Dim::fromStatic(size.toStatic());
  GemmTile tile = chooseGemmTile(machine, rows.getConstant(), weights.columns,
                                 weights.depth);
  Value packedWeights = pack(l, weights, tile.vectors * machine.lanes);
  Value packedBias = packBias(l, bias, weights.columns);
  Value output = l.empty(l.shape, l.element);
  int64_t channels = (weights.depth / getProduct(Shape(window))).toStatic();
  return finishKernel(
      l,
      cpu::GemmOp::create(l, output.getType(), input, packedWeights, packedBias,
                          ValueRange(), output, l.getArrayAttr({}), window,
                          strides, dilations, machine.lanes, channels,
                          tile.rows, tile.vectors, tile.group),
      bias);
}

/// Reads a filter whose first dimension is the output channel.
static Matrix getFilterMatrix(Value filter) {
  RankedTensorType type = getTensorType(filter);
  int64_t columns = type.getDimSize(0), depth = type.getNumElements() / columns;
  return {filter, depth, columns, 1, depth};
}

Value KernelSelector::lowerConv(Lowering &l, Conv2DOp op) {
  // The copy costs little beside the many products that each element is in.
  Value input =
      l.padImage(l.get(op.getInput()), op.getWindow(l), l.number(l.element, 0));
  return makeGemm(l, input, getFilterMatrix(op.getFilter()), op.getBias(),
                  op.getFilter().getType().getShape().slice(1, 2),
                  op.getStrides(), op.getDilations());
}

Value KernelSelector::lowerDense(Lowering &l, DenseOp op) {
  return makeGemm(l, l.get(op.getInput()), getFilterMatrix(op.getFilter()),
                  op.getBias());
}

Value KernelSelector::lowerMatMul(Lowering &l, MatMulOp op) {
  ArrayRef<int64_t> shape = op.getRhs().getType().getShape();
  Matrix weights = op.getTransposeRhs()
                       ? getFilterMatrix(op.getRhs())
                       : Matrix{op.getRhs(), shape[0], shape[1], shape[1], 1};
  return makeGemm(l, l.get(op.getLhs()), weights, nullptr);
}

Value KernelSelector::lowerDepthwise(Lowering &l, DepthwiseConv2DOp op) {
  Window window = op.getWindow(l);
  ArrayRef<int64_t> filter = op.getFilter().getType().getShape();
  int64_t channels = filter[3];
  Value weights =
      pack(l, {op.getFilter(), filter[1] * filter[2], channels, channels, 1},
           machine.lanes);
  Value bias = packBias(l, op.getBias(), channels);
  Value output = l.empty(l.shape, l.element);
  return finishKernel(
      l,
      cpu::DepthwiseOp::create(
          l, output.getType(), l.get(op.getInput()), weights, bias,
          ValueRange(), output, l.getArrayAttr({}), filter.slice(1, 2),
          op.getStrides(), op.getDilations(), machine.lanes,
          toStatic({window[0].padBefore, window[1].padBefore}),
          chooseDepthwiseColumns(machine, l.shape[2].toStatic())),
      op.getBias());
}

/// Returns true if the kernels can take the layer `op`.
static bool hasKernel(Operation *op) {
  // A splat this large stands for no real model, and packing would expand it.
  constexpr int64_t kMaxSplatElements = 1 << 24, kMaxDepthwiseTaps = 64;
  RankedTensorType input = getTensorType(op->getOperand(0));
  std::optional<HostTensor> weights = HostTensor::match(op->getOperand(1));
  if (!weights || !input.getElementType().isF32() ||
      !weights->getType().getElementType().isF32() || weights->size() == 0 ||
      (weights->isSplat() && weights->size() > kMaxSplatElements))
    return false;
  ArrayRef<int64_t> filter = weights->getType().getShape();
  if (auto matmul = dyn_cast<MatMulOp>(op))
    return filter.size() == 2 && !matmul.getTransposeLhs();
  if (isa<DepthwiseConv2DOp>(op))
    return ShapedType::isStaticShape(input.getShape().drop_front()) &&
           input.getDimSize(3) == filter[3] && filter[2] <= kMaxDepthwiseTaps;
  return isa<DenseOp>(op) || input.getDimSize(3) == filter[3];
}

namespace {
struct GraphToCPUPass : xlakit::impl::GraphToCPUPassBase<GraphToCPUPass> {
  using Base::Base;

  void runOnOperation() override {
    if (vectorBytes < 8 || registers < 4) {
      getOperation().emitError(
          "needs at least 4 registers of at least 8 bytes");
      return signalPassFailure();
    }
    constexpr int64_t kFloatBytes = sizeof(float);
    KernelSelector selector(
        {vectorBytes / kFloatBytes, registers, cacheBytes / kFloatBytes});
    auto addKernels = [&](LoweringSet &set) {
      set.add<Conv2DOp>(std::bind_front(&KernelSelector::lowerConv, &selector),
                        hasKernel);
      set.add<DepthwiseConv2DOp>(
          std::bind_front(&KernelSelector::lowerDepthwise, &selector),
          hasKernel);
      set.add<DenseOp>(std::bind_front(&KernelSelector::lowerDense, &selector),
                       hasKernel);
      set.add<MatMulOp>(
          std::bind_front(&KernelSelector::lowerMatMul, &selector), hasKernel);
    };
    if (failed(lowerGraph(getOperation(), addKernels)))
      signalPassFailure();
  }
};
} // namespace
