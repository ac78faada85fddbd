//===- LegalizeScalars.cpp - Arithmetic that any GPU has ------------------===//

#include "Conversion/InternalPasses.h"
#include "Conversion/VulkanToGPU/Functions.h"
#include "Dialect/Graph/Utils/IndexBuilder.h"
#include "Dialect/Vulkan/IR/Device.h"
#include "Dialect/Vulkan/IR/Vulkan.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Transforms/WideIntEmulationConverter.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::xlakit {
#define GEN_PASS_DEF_LEGALIZESCALARSPASS
#include "Conversion/InternalPasses.h.inc"
} // namespace mlir::xlakit

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::arith;

template <typename OpTy>
static Value withConstant(IndexBuilder &b, Value x, double constant) {
  return OpTy::create(b, x, b.number(x.getType(), constant));
}

static Value compare(IndexBuilder &b, CmpIPredicate predicate, Value x,
                     double constant) {
  return CmpIOp::create(b, predicate, x, b.number(x.getType(), constant));
}

//===----------------------------------------------------------------------===//
// Single ops. Each function returns a replacement, or null.
//===----------------------------------------------------------------------===//

static Value castToIndex(IndexBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  // Upstream has no conversion for this.
  if (x.getType().isInteger(1)) {
    Value one = b.toIndex(isa<IndexCastUIOp>(op) ? 1 : -1);
    return SelectOp::create(b, x, one, b.toIndex(0));
  }
  // An index has 32 bits. A wider one must stay out of range, not wrap into it.
  if (!x.getType().isInteger(64))
    return nullptr;
  Type word = b.getI32Type();
  if (auto real = x.getDefiningOp<FPToSIOp>()) {
    x = withConstant<MaxNumFOp>(b, real.getIn(), -0x1p30);
    x = FPToSIOp::create(b, word, withConstant<MinNumFOp>(b, x, 0x1p30));
  } else {
    x = withConstant<MinSIOp>(b, withConstant<MaxSIOp>(b, x, INT32_MIN),
                              INT32_MAX);
    x = TruncIOp::create(b, word, x);
  }
  return IndexCastOp::create(b, b.getIndexType(), x);
}

/// Spares an index its way through 64 bits.
static Value convertIndex(IndexBuilder &b, Operation *op) {
  auto wide = op->getOperand(0).getDefiningOp<IndexCastOp>();
  if (!wide || !wide.getType().isInteger(64))
    return nullptr;
  Value word = IndexCastOp::create(b, b.getI32Type(), wide.getIn());
  Type type = op->getResult(0).getType();
  if (isa<SIToFPOp>(op))
    return SIToFPOp::create(b, type, word);
  return type == word.getType() ? word : TruncIOp::create(b, type, word);
}

/// Upstream counts only in 32 bits.
static Value countLeadingZeros(IndexBuilder &b, math::CountLeadingZerosOp op) {
  Value x = op.getOperand();
  if (!x.getType().isInteger(64))
    return nullptr;
  Type word = b.getI32Type();
  Value high = TruncIOp::create(b, word, withConstant<ShRUIOp>(b, x, 32));
  Value ofHigh = math::CountLeadingZerosOp::create(b, high);
  Value ofLow = withConstant<AddIOp>(
      b, math::CountLeadingZerosOp::create(b, TruncIOp::create(b, word, x)),
      32);
  return ExtUIOp::create(
      b, x.getType(),
      SelectOp::create(b, compare(b, CmpIPredicate::eq, high, 0), ofLow,
                       ofHigh));
}

static Value replace(IndexBuilder &b, Operation *op, bool hasInt64) {
  if (Value result = vulkan::expandDivision(b, op, hasInt64))
    return result;
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<IndexCastOp, IndexCastUIOp>(
          [&](auto) { return castToIndex(b, op); })
      .Case<SIToFPOp, TruncIOp>([&](auto) { return convertIndex(b, op); })
      .Case([&](math::CountLeadingZerosOp op) {
        return countLeadingZeros(b, op);
      })
      .Default([&](Operation *) { return vulkan::expandFunction(b, op); });
}

//===----------------------------------------------------------------------===//
// Whole kernels
//===----------------------------------------------------------------------===//

template <typename ShaderOp>
static void forbidRewriting(Operation *op) {
  IRRewriter rewriter(op);
  rewriter
      .replaceOpWithNewOp<ShaderOp>(op, op->getOperand(0), op->getOperand(1))
      ->setAttr("no_contraction", rewriter.getUnitAttr());
}

/// A driver may reorder and fuse any float arithmetic that is not marked, and
/// would then drop the terms that make up for rounding.
static void keepRounding(ArithFastMathInterface op) {
  FastMathFlagsAttr flags = op.getFastMathFlagsAttr();
  if (flags && bitEnumContainsAll(flags.getValue(), FastMathFlags::reassoc))
    return;
  if (isa<AddFOp>(*op))
    forbidRewriting<spirv::FAddOp>(op);
  else if (isa<SubFOp>(*op))
    forbidRewriting<spirv::FSubOp>(op);
  else if (isa<MulFOp>(*op))
    forbidRewriting<spirv::FMulOp>(op);
}

/// Last first, so that each op finds its operands as they were.
static void removeHalves(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops)) {
    IndexBuilder b(op);
    if (isOpTriviallyDead(op) && op->getNumRegions() == 0)
      op->erase();
    else if (Value result = vulkan::expandHalf(b, op))
      IRRewriter(op).replaceOp(op, result);
  }
}

static bool hasType(Operation *op, function_ref<bool(Type)> matches) {
  return llvm::any_of(op->getOperandTypes(), matches) ||
         llvm::any_of(op->getResultTypes(), matches);
}

namespace {
/// Shifts a pair of words. Upstream's patterns shift one by 32 when the amount
/// is 0, and use the result, which is undefined.
template <typename ShiftOp>
struct ShiftPair : OpConversionPattern<ShiftOp> {
  using OpConversionPattern<ShiftOp>::OpConversionPattern;

  LogicalResult
  matchAndRewrite(ShiftOp op, typename ShiftOp::Adaptor adaptor,
                  ConversionPatternRewriter &rewriter) const final {
    constexpr bool kIsLeft = std::is_same_v<ShiftOp, ShLIOp>;
    using Forward = std::conditional_t<kIsLeft, ShLIOp, ShRUIOp>;
    using Backward = std::conditional_t<kIsLeft, ShRUIOp, ShLIOp>;
    IndexBuilder b(op.getLoc(), rewriter);
    auto word = [&](int value) { return b.number(b.getI32Type(), value); };
    auto take = [&](Value pair, int64_t half) {
      return b.createOrFold<vector::ExtractOp>(pair, half);
    };
    // Bits leave the source word, and enter the sink.
    Value source = take(adaptor.getLhs(), !kIsLeft);
    Value sink = take(adaptor.getLhs(), kIsLeft);
    Value amount = take(adaptor.getRhs(), 0);
    Value bits = b.createOrFold<AndIOp>(amount, word(31));
    Value isShort = b.createOrFold<CmpIOp>(CmpIPredicate::eq, amount, bits);

    Value moved = b.createOrFold<ShiftOp>(source, bits);
    Value carried = Backward::create(b, source, word(1));
    carried = b.createOrFold<Backward>(carried,
                                       b.createOrFold<XOrIOp>(bits, word(31)));
    Value filled =
        OrIOp::create(b, b.createOrFold<Forward>(sink, bits), carried);
    Value emptied = std::is_same_v<ShiftOp, ShRSIOp>
                        ? ShRSIOp::create(b, source, word(31))
                        : word(0);
    Value halves[2];
    halves[!kIsLeft] = b.createOrFold<SelectOp>(isShort, moved, emptied);
    halves[kIsLeft] = b.createOrFold<SelectOp>(isShort, filled, moved);
    rewriter.replaceOpWithNewOp<vector::FromElementsOp>(
        op, adaptor.getLhs().getType(), ArrayRef(halves));
    return success();
  }
};
} // namespace

static bool isWide(Type type) { return type.isInteger(64); }

static bool usesInt64(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return hasType(op, isWide) ? WalkResult::interrupt()
                                   : WalkResult::advance();
      })
      .wasInterrupted();
}

static LogicalResult emulateInt64(ModuleOp module) {
  if (!usesInt64(module))
    return success();
  WideIntEmulationConverter converter(32);
  RewritePatternSet patterns(module.getContext());
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return !hasType(op, isWide); });
  populateArithWideIntEmulationPatterns(converter, patterns);
  patterns.add<ShiftPair<ShLIOp>, ShiftPair<ShRUIOp>, ShiftPair<ShRSIOp>>(
      converter, module.getContext(), /*benefit=*/2);
  scf::populateSCFStructuralTypeConversions(converter, patterns);
  return applyFullConversion(module, target, std::move(patterns));
}

static bool isNarrow(Type type) {
  return type.isInteger(8) || type.isInteger(16);
}

/// Upstream's conversion keeps a narrow integer in a word, and sets the other
/// bits only when it extends it. So nothing else may look at them.
static void widenNarrowOperands(Operation *op) {
  if (!isa<ArithDialect, math::MathDialect>(op->getDialect()) ||
      isa<ConstantOp, SelectOp, ExtSIOp, ExtUIOp, TruncIOp>(op) ||
      !hasType(op, isNarrow))
    return;
  auto comparison = dyn_cast<CmpIOp>(op);
  bool isUnsigned =
      isa<DivUIOp, RemUIOp, MinUIOp, MaxUIOp, ShRUIOp, UIToFPOp, IndexCastUIOp>(
          op) ||
      (comparison && comparison.getPredicate() >= CmpIPredicate::ult);
  IndexBuilder b(op);
  Type word = b.getI32Type();
  for (OpOperand &operand : op->getOpOperands())
    if (isNarrow(operand.get().getType()))
      operand.set(isUnsigned ? b.createOrFold<ExtUIOp>(word, operand.get())
                             : b.createOrFold<ExtSIOp>(word, operand.get()));
  b.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    if (!isNarrow(result.getType()))
      continue;
    auto narrow = TruncIOp::create(b, result.getType(), result);
    result.setType(word);
    result.replaceAllUsesExcept(narrow, narrow);
  }
}

/// Upstream does not set those bits for an extension to 64 bits, into which
/// two shorter ones may yet fold. Shifts between them keep them apart.
static void extendByShifts(Operation *op) {
  if (!isa<ExtSIOp, ExtUIOp>(op) || !isNarrow(op->getOperand(0).getType()) ||
      isNarrow(op->getResult(0).getType()))
    return;
  IndexBuilder b(op);
  Value x = op->getOperand(0);
  unsigned spare = 32 - x.getType().getIntOrFloatBitWidth();
  x = withConstant<ShLIOp>(b, ExtUIOp::create(b, b.getI32Type(), x), spare);
  x = isa<ExtSIOp>(op) ? withConstant<ShRSIOp>(b, x, spare)
                       : withConstant<ShRUIOp>(b, x, spare);
  if (isWide(op->getResult(0).getType()))
    op->setOperand(0, x);
  else
    IRRewriter(op).replaceOp(op, x);
}

/// Mesa 22 compares a sign-extended word with a constant wrongly.
static void hideSignExtension(Operation *op) {
  if (!isa<ExtSIOp, IndexCastOp>(op) || !isWide(op->getResult(0).getType()) ||
      op->getOperand(0).getType().isInteger(1))
    return;
  IndexBuilder b(op);
  Value x = op->getOperand(0);
  if (x.getType().isIndex())
    x = IndexCastOp::create(b, b.getI32Type(), x);
  x = withConstant<ShLIOp>(b, ExtUIOp::create(b, b.getI64Type(), x), 32);
  IRRewriter(op).replaceOp(op, withConstant<ShRSIOp>(b, x, 32));
}

namespace {
struct LegalizeScalarsPass
    : xlakit::impl::LegalizeScalarsPassBase<LegalizeScalarsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    vulkan::Device gpu = vulkan::Device::lookUp(getOperation());
    OpPassManager cleanUp(ModuleOp::getOperationName());
    cleanUp.addPass(createCSEPass());
    if (failed(runPipeline(cleanUp, module)))
      return signalPassFailure();
    removeHalves(module);
    module.walk([&](Operation *op) {
      IndexBuilder b(op);
      if (Value result = replace(b, op, gpu.hasInt64))
        IRRewriter(op).replaceOp(op, result);
    });
    cleanUp.addPass(createLoopInvariantCodeMotionPass());
    if (failed(runPipeline(cleanUp, module)) ||
        (!gpu.hasInt64 && failed(emulateInt64(module))))
      return signalPassFailure();
    module.walk(keepRounding);
    module.walk(widenNarrowOperands);
    module.walk([](FunctionOpInterface kernel) {
      if (!usesInt64(kernel))
        return;
      kernel.walk(extendByShifts);
      kernel.walk(hideSignExtension);
    });
  }
};
} // namespace
