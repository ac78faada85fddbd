//===- xla-opt.cpp - MLIR's opt, with xlakit's passes ---------------------===//

#include "Driver/Passes.h"
#include "FileKinds.h"
#include "Help.h"
#include "StandardMain.h"
#include "Support/Limits.h"
#include "Support/ModelFiles.h"
#include "Text.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Process.h"

using namespace mlir;

static constexpr StringLiteral kHelp =
    R"(Runs passes over a model in MLIR, in the order given.
Usage: xla-opt [OPTIONS] [FILE]      FILE is text or bytecode; default: stdin

Passes:
  --tf-functionalize             Take the tf dialect to the graph dialect
  --refine-shapes                Make shapes as static as they can be
  --fold-constants               Compute the ops on constants
  --fold-reshape                 Absorb reshapes into the layers that read them
  --graph-fuse-layers            Fold biases and batch norms into layers
  --graph-decompose              Rewrite composite ops as simpler ones
  --outline-custom-ops           Turn custom ops into calls
  --accel-partition=target=NAME  Cut out what an accelerator takes
  --graph-to-tosa                Convert to TOSA
  --graph-to-linalg              Lower to linalg, tensor and scf
  --lower-to-cpu                 Lower to the LLVM dialect
  --lower-to-vulkan              Lower to SPIR-V, and its host code

Options:
  -o FILE                        Write the result here; default: stdout
  --emit-bytecode                Write bytecode, which keeps the nodes' names
  --mlir-print-debuginfo         Keep the nodes' names in text
  --mlir-print-ir-after-all      Print the IR after each pass
  --help-hidden                  List all passes and options, with MLIR's own

Example: xla-translate --tflite-to-mlir model.tflite | xla-opt --graph-to-tosa
)";

static LogicalResult optimize(const std::string &input,
                              const std::string &output,
                              DialectRegistry &registry,
                              const MlirOptMainConfig &given) {
  if (input == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "note: reading standard input, which Ctrl-D ends\n";
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(input);
  std::string problem = file ? xlart::describeForeignFile((*file)->getBuffer())
                             : "can't be read: " + file.getError().message();
  if (!problem.empty())
    return xlakit::printError(xlart::quote(input) + " " + problem);

  MlirOptMainConfig config = given;
  // The last handler comes first, and MLIR has set its own by then.
  config.setPassPipelineSetupFn([&](PassManager &passes) {
    passes.getContext()->getDiagEngine().registerHandler(
        xlakit::escapeDiagnostic);
    return given.setupPassPipeline(passes);
  });
  std::unique_ptr<llvm::MemoryBuffer> source = xlakit::decodeMLIR(**file);
  file->reset();
  if (MLIRContext context(MLIRContext::Threading::DISABLED);
      failed(xlakit::checkBracketDepth(*source, &context)))
    return failure();
  if (output == "-")
    return MlirOptMain(llvm::outs(), std::move(source), registry, config);
  std::string result;
  llvm::raw_string_ostream stream(result);
  if (failed(MlirOptMain(stream, std::move(source), registry, config)))
    return failure();
  return xlakit::writeOutput(output, result);
}

int main(int argc, char **argv) {
  if (xlakit::asksForHelp(argc, argv)) {
    llvm::outs() << kHelp;
    return 0;
  }
  xlakit::registerPasses();
  DialectRegistry registry;
  xlakit::registerDialects(registry);
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "xlakit's optimizer\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM init(argc, argv);
  return asMainReturnCode(optimize(input, output, registry, config));
}
