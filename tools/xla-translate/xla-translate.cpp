//===- xla-translate.cpp - Model files to MLIR ----------------------------===//

#include "Target/TFLite/Import.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

/// Always prints the locations, because they are the nodes' names.
static LogicalResult print(OwningOpRef<ModuleOp> module, raw_ostream &os) {
  if (!module || failed(verify(*module)))
    return failure();
  module->print(os, OpPrintingFlags().enableDebugInfo().assumeVerified());
  return success();
}

static LogicalResult
translateTFLite(const std::shared_ptr<llvm::SourceMgr> &sources,
                raw_ostream &os, MLIRContext *context) {
  return print(xlakit::importTFLite({sources, sources->getMemoryBuffer(
                                                  sources->getMainFileID())},
                                    context),
               os);
}

int main(int argc, char **argv) {
  TranslateRegistration fromTFLite("tflite-to-mlir", "Import a .tflite model",
                                   translateTFLite);
  return failed(mlirTranslateMain(argc, argv, "xlakit's translator"));
}
