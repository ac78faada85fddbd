//===- MakeEntryPoint.cpp - From a signature to an entry point ------------===//

#include "Dialect/Exec/IR/Exec.h"
#include "Dialect/Exec/Transforms/Buffers.h"
#include "Dialect/Exec/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::xlakit::exec {
#define GEN_PASS_DEF_MAKEENTRYPOINTPASS
#include "Dialect/Exec/Transforms/Passes.h.inc"
} // namespace mlir::xlakit::exec

using namespace mlir;
using namespace mlir::xlakit;

/// Has the runtime say where `alloc` lies, since it is an output.
static void placeOutput(memref::AllocOp alloc, int64_t position) {
  IRRewriter b(alloc);
  if (!alloc.getType().hasStaticShape()) {
    b.replaceOpWithNewOp<exec::OutputAllocOp>(alloc, alloc.getType(), position,
                                              alloc.getDynamicSizes());
    return;
  }
  b.setInsertionPointAfter(alloc);
  auto place = exec::OutputPlaceOp::create(b, alloc.getLoc(), alloc.getType(),
                                           position, alloc);
  b.replaceAllUsesExcept(alloc, place, place);
}

static void giveOutputs(Operation *terminator) {
  OpBuilder b(terminator);
  SetVector<memref::AllocOp> outputs;
  auto claim = [&](Value buffer) {
    auto alloc = exec::skipReshapes(buffer).getDefiningOp<memref::AllocOp>();
    return alloc && outputs.insert(alloc);
  };
  for (auto [position, result] : llvm::enumerate(terminator->getOperands())) {
    // Each output is the whole of a buffer of its own.
    Value buffer = result;
    while (!claim(buffer))
      buffer = exec::makeDenseCopy(b, buffer.getLoc(), buffer);
    exec::OutputOp::create(b, terminator->getLoc(), position, buffer);
  }
  terminator->setOperands({});
  for (auto [position, alloc] : llvm::enumerate(outputs))
    placeOutput(alloc, position);
}

/// Returns true if the host's own code neither reads nor writes `buffer`.
static bool isOnlySubmitted(Value buffer) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    return isa<exec::SubmitOp, exec::OutputOp>(user) ||
           (user->getNumResults() == 1 &&
            exec::skipReshapes(user->getResult(0)) ==
                exec::skipReshapes(buffer) &&
            isOnlySubmitted(user->getResult(0)));
  });
}

/// The runtime lets an application keep these ports in buffers of the GPU.
static void noteGPUPorts(func::FuncOp function) {
  if (!function.walk([](exec::SubmitOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return;
  SmallVector<int64_t> inputs, outputs;
  for (auto input : function.getOps<exec::InputOp>())
    if (cast<MemRefType>(input.getType()).hasStaticShape() &&
        isOnlySubmitted(input))
      inputs.push_back(input.getPosition());
  for (auto output : function.getOps<exec::OutputPlaceOp>())
    if (isOnlySubmitted(output))
      outputs.push_back(output.getPosition());
  Builder b(function);
  function->setAttr(exec::ExecDialect::kGPUInputsAttr,
                    b.getDenseI64ArrayAttr(inputs));
  function->setAttr(exec::ExecDialect::kGPUOutputsAttr,
                    b.getDenseI64ArrayAttr(outputs));
}

namespace {
struct MakeEntryPointPass
    : exec::impl::MakeEntryPointPassBase<MakeEntryPointPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!function.isPublic() || !function.getBody().hasOneBlock())
      return;
    Block &body = function.front();
    auto b = OpBuilder::atBlockBegin(&body);
    for (BlockArgument argument : body.getArguments())
      argument.replaceAllUsesWith(exec::InputOp::create(
          b, argument.getLoc(), argument.getType(), argument.getArgNumber()));
    body.eraseArguments(0, body.getNumArguments());
    giveOutputs(body.getTerminator());
    noteGPUPorts(function);
    function.setType(b.getFunctionType({}, {}));
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
  }
};
} // namespace
