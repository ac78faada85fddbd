//===- Compile.cpp - From the graph dialect to model.so -------------------===//

#include "Dialect/Exec/Exec.h"
#include "Target/CPU/Backend.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"

using namespace mlir;
using namespace mlir::xlakit;

static LogicalResult
lowerToLLVMDialect(ModuleOp module, const CPUDescription &cpu, bool reference) {
  size_t index = 0;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    auto name = StringAttr::get(module.getContext(), getEntryName(index++));
    if (failed(function.replaceAllSymbolUses(name, module)))
      return failure();
    function.setName(name);
  }
  LowerToCPUOptions options;
  options.reference = reference;
  options.vectorBytes = cpu.vectorBytes;
  options.registers = cpu.registers;
  options.cacheBytes = cpu.cacheBytes;
  PassManager passes(module.getContext());
  buildLowerToCPUPipeline(passes, options);
  return passes.run(module);
}

/// The kernels are already tiled, unrolled and vectorized, so this only tidies
/// their addressing. LLVM's full pipeline takes far longer and gains nothing.
static void simplify(llvm::Module &module, llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager calls;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(
      passes, "function(early-cse,simplifycfg,loop-mssa(loop-rotate,licm),"
              "instcombine<no-verify-fixpoint>,simplifycfg),globaldce"));
  passes.run(module, modules);
}

static SmallString<0> emitObject(llvm::Module &module,
                                 const CPUDescription &cpu) {
  std::unique_ptr<llvm::TargetMachine> machine = createTargetMachine(cpu);
  module.setTargetTriple(cpu.triple);
  module.setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : module) {
    function.addFnAttr("tune-cpu", cpu.tuneFor);
    function.setDoesNotThrow();
  }
  simplify(module, *machine);

  SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr,
                               llvm::CodeGenFileType::ObjectFile);
  passes.run(module);
  return object;
}

std::unique_ptr<llvm::MemoryBuffer>
xlakit::compileForCPU(ModuleOp module, const CPUTargetOptions &options) {
  auto start = [&](StringRef stage) {
    if (options.onStage)
      options.onStage(stage);
  };
  auto report = [&](llvm::Error error) {
    emitError(UnknownLoc::get(module.getContext()),
              llvm::toString(std::move(error)));
    return nullptr;
  };
  llvm::Expected<CPUDescription> cpu = describeCPU(options);
  if (!cpu)
    return report(cpu.takeError());

  start("generating kernels");
  FailureOr<std::vector<graph::Signature>> signatures =
      graph::getSignatures(module);
  if (failed(signatures) ||
      failed(lowerToLLVMDialect(module, *cpu, options.reference)))
    return nullptr;

  start("generating machine code");
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> code =
      translateModuleToLLVMIR(module, context, "model");
  if (!code)
    return nullptr;
  addModuleDescriptor(
      *code, *signatures, *cpu,
      module->getAttrOfType<IntegerAttr>(exec::ExecDialect::kArenaBytesAttr)
          .getInt());
  SmallString<0> object = emitObject(*code, *cpu);

  start("linking");
  auto model = linkModel(object, cpu->triple);
  return model ? std::move(*model) : report(model.takeError());
}
