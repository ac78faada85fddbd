//===- xla-opt.cpp - MLIR's opt, with xlakit's passes ---------------------===//

#include "Conversion/Passes.h"
#include "Dialect/Accel/AccelOps.h"
#include "Dialect/TF/TFOps.h"
#include "Target/Vulkan/VulkanTarget.h"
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
  xlakit::registerVulkanPasses();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  xlakit::registerVulkanDialects(registry);
  registry.insert<xlakit::accel::AccelDialect, xlakit::tf::TFDialect>();
  return asMainReturnCode(
      MlirOptMain(argc, argv, "xlakit's optimizer\n", registry));
}
