//===- EmitObject.cpp - From LLVM IR to machine code ----------------------===//

#include "Target/CPU/Backend.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"

using namespace mlir;
using namespace mlir::xlakit;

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

SmallString<0> xlakit::emitObject(llvm::Module &module,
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
