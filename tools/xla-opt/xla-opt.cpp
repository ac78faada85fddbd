//===- xla-opt.cpp - MLIR's opt, with xlakit's passes ---------------------===//

#include "Driver/Passes.h"
#include "Help.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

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

int main(int argc, char **argv) {
  if (xlakit::asksForHelp(argc, argv)) {
    llvm::outs() << kHelp;
    return 0;
  }
  xlakit::registerPasses();
  DialectRegistry registry;
  xlakit::registerDialects(registry);
  return asMainReturnCode(
      MlirOptMain(argc, argv, "xlakit's optimizer\n", registry));
}
