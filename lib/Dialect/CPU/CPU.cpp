//===- CPU.cpp - Register-tiled kernels -----------------------------------===//

#include "Dialect/CPU/CPU.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::xlakit::cpu;

#include "Dialect/CPU/CPUDialect.cpp.inc"
#include "Dialect/CPU/CPUInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/CPU/CPU.cpp.inc"

LogicalResult xlakit::cpu::verifyEpilogue(Operation *op) {
  auto kernel = cast<KernelOp>(op);
  size_t extras = kernel.getExtrasMutable().size();
  Block &body = kernel.getEpilogue().front();
  if (kernel.getMaps().size() != extras || body.getNumArguments() != extras + 1)
    return op->emitOpError(
        "needs a map and an epilogue argument for each extra");
  if (body.empty() || !isa<YieldOp>(body.back()) ||
      body.back().getOperandTypes() !=
          TypeRange(getElementTypeOrSelf(kernel.getOutput())))
    return op->emitOpError(
        "needs an epilogue that yields an element of the output");
  return success();
}

int64_t GemmOp::getDepth() {
  return computeProduct(getWindow()) * getChannels();
}
int64_t DepthwiseOp::getDepth() { return computeProduct(getWindow()); }

using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

static void getKernelEffects(KernelOp op, Effects &effects) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (op.isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
    else
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  }
}

void GemmOp::getEffects(Effects &effects) { getKernelEffects(*this, effects); }
void DepthwiseOp::getEffects(Effects &effects) {
  getKernelEffects(*this, effects);
}

namespace {
template <typename OpTy>
struct KernelBufferization
    : bufferization::DstBufferizableOpInterfaceExternalModel<
          KernelBufferization<OpTy>, OpTy> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const bufferization::AnalysisState &) const {
    return !cast<KernelOp>(op).isDpsInit(&operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const bufferization::BufferizationOptions &options,
                          bufferization::BufferizationState &state) const {
    SmallVector<Value> buffers;
    for (Value tensor : op->getOperands()) {
      FailureOr<Value> buffer = getBuffer(rewriter, tensor, options, state);
      if (failed(buffer))
        return failure();
      buffers.push_back(*buffer);
    }
    auto kernel = cast<OpTy>(op);
    auto lowered = OpTy::create(rewriter, op->getLoc(), TypeRange(), buffers,
                                kernel.getProperties());
    rewriter.inlineRegionBefore(kernel.getEpilogue(), lowered.getEpilogue(),
                                lowered.getEpilogue().end());
    bufferization::replaceOpWithBufferizedValues(rewriter, op, buffers.back());
    return success();
  }
};
} // namespace

void CPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/CPU/CPU.cpp.inc"
      >();
  GemmOp::attachInterface<KernelBufferization<GemmOp>>(*getContext());
  DepthwiseOp::attachInterface<KernelBufferization<DepthwiseOp>>(*getContext());
}
