//===- xla-opt.cpp - MLIR's opt, with xlakit's passes ---------------------===//

#include "Conversion/Passes.h"
#include "Dialect/TF/TFOps.h"
#include "Target/CPU/CPUTarget.h"
#include "Transforms/Passes.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

int main(int argc, char **argv) {
  registerAllPasses();
  xlakit::tf::registerTFPasses();
  xlakit::registerTransformsPasses();
  xlakit::registerConversionPasses();
  xlakit::registerCPUPasses();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  xlakit::registerCPUDialects(registry);
  registry.insert<xlakit::tf::TFDialect>();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "xlakit's optimizer\n", registry));
}
