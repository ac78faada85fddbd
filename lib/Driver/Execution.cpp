//===- Execution.cpp - Compiles a module and runs it once -----------------===//

#include "Driver/Execution.h"

#include "Driver/Messages.h"
#include "Formats/CustomOps/CustomOps.h"
#include "Support/Files.h"
#include "Text.h"
#include "Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::xlakit;

static absl::Status getRuntimeError() {
  std::string node = xlakitErrorNode();
  return absl::InvalidArgumentError(
      (node.empty() ? "" : "node " + xlart::quote(node) + ": ") +
      xlart::escape(xlakitErrorMessage()));
}

absl::StatusOr<Execution> Execution::compile(OwningOpRef<ModuleOp> module,
                                             Path path,
                                             const VerifyOptions &options) {
  MessageCollector messages(module->getContext(), nullptr);
  // Where LiteRT's reference kernels stray, -O0 does too, and is no reference.
  PassManager passes(module->getContext());
  passes.addPass(createDecomposePass({/*bitExact=*/false}));
  if (failed(refuseGuesses(*module)) ||
      (path == Path::Reference && failed(passes.run(*module))))
    return messages.getError();
  if (path == Path::Tested && options.vulkan &&
      failed(offloadToVulkan(*module, options.gpu)))
    return messages.getError();
  std::unique_ptr<llvm::MemoryBuffer> compiled =
      compileForCPU(*module, {"", "", path != Path::Tested, nullptr});
  if (!compiled)
    return messages.getError();
  Execution execution;
  if (absl::Status status = execution.load(compiled->getBuffer(), options);
      !status.ok())
    return status;
  return execution;
}

absl::Status Execution::load(StringRef compiled, const VerifyOptions &options) {
  TemporaryFolder folder;
  if (llvm::Error error = folder.write("model.so", compiled))
    return toStatus(llvm::toString(std::move(error)));

  XlakitModel *loaded = nullptr;
  if (xlakitModelLoad(folder.getPath("model.so").c_str(), &loaded) != XLAKIT_OK)
    return getRuntimeError();
  model.reset(loaded, xlakitModelDestroy);
  for (const std::string &library : options.customOpLibraries)
    if (xlakitModelLoadOps(loaded, library.c_str()) != XLAKIT_OK)
      return getRuntimeError();
  XlakitInstance *created = nullptr;
  if (xlakitInstanceCreateOnDevice(loaded, options.threads, options.device,
                                   &created) != XLAKIT_OK)
    return getRuntimeError();
  // The model must outlive it.
  instance.reset(created, [model = model](XlakitInstance *old) {
    xlakitInstanceDestroy(old);
  });
  return absl::OkStatus();
}

absl::Status Execution::run(ArrayRef<XlakitTensor> inputs) {
  int32_t count = getSignature().outputCount;
  outputs.resize(count);
  return xlakitInstanceRun(instance.get(), 0, inputs.data(),
                           static_cast<int32_t>(inputs.size()), outputs.data(),
                           count) == XLAKIT_OK
             ? absl::OkStatus()
             : getRuntimeError();
}
