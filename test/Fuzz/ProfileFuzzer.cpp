//===- ProfileFuzzer.cpp - Fuzzes accelerators' profiles ------------------===//
//
// Each is used to partition a model.
//
//===----------------------------------------------------------------------===//

#include "Conversion/GraphToAccel/GraphToAccel.h"
#include "Harness.h"
#include "Target/TFLite/Import.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::xlakit;
using namespace mlir::xlakit::fuzz;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string path = writeScratchFile("profile.json", toText(data, size));
  checkReader([&](MLIRContext *context) -> LogicalResult {
    FailureOr<accel::Profile> profile = accel::readProfile(path, context);
    if (failed(profile))
      return failure();
    auto model = llvm::MemoryBuffer::getFile("examples/models/reshapes.tflite");
    if (!model)
      llvm::report_fatal_error("run this in the checkout's root");
    OwningOpRef<ModuleOp> module = importTFLite(std::move(*model), context);
    PassManager passes(context);
    passes.addPass(accel::createPartitionPass(*profile, {}));
    return passes.run(*module);
  });
  return 0;
}
