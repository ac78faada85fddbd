//===- Vulkan.cpp - Compiles a loaded model for a GPU ---------------------===//

#include "Driver/Messages.h"
#include "Formats/CustomOps/CustomOps.h"
#include "Text.h"
#include "xlakit/runtime.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::xlakit;

static absl::StatusOr<std::string> describeDevice(int32_t device) {
  std::vector<std::string> all;
  auto add = [](void *all, const char *, const char *description) {
    static_cast<std::vector<std::string> *>(all)->push_back(description);
  };
  if (xlakitListDevices(add, &all) != XLAKIT_OK)
    return absl::UnavailableError(xlart::escape(xlakitErrorMessage()));
  if (device >= std::ssize(all))
    return absl::InvalidArgumentError("there is no device " +
                                      std::to_string(device));
  return all[std::max(device, 0)];
}

absl::StatusOr<VulkanOptions> xlakit::resolveDescription(VulkanOptions options,
                                                         int32_t device,
                                                         bool runsHere) {
  if (!options.deviceDescription) {
    // If the model needs a device that is not there, its run will say so.
    options.deviceDescription =
        runsHere ? describeDevice(device).value_or("") : "";
    return options;
  }
  SmallVector<StringRef> words;
  llvm::SplitString(*options.deviceDescription, words, ", ");
  StringRef *word = llvm::find(words, "auto");
  if (word == words.end())
    return options;
  absl::StatusOr<std::string> local = describeDevice(device);
  if (!local.ok())
    return absl::UnavailableError(
        "the description 'auto' needs a device, but " +
        std::string(local.status().message()));
  *word = *local;
  options.deviceDescription = llvm::join(words, ",");
  return options;
}

absl::StatusOr<Placement>
Model::compileForVulkan(const std::string &path, const VulkanOptions &gpu,
                        const CPUTargetOptions &options,
                        const Listener &listener) const {
  absl::StatusOr<VulkanOptions> resolved = resolveDescription(gpu);
  if (!resolved.ok())
    return resolved.status();
  MessageCollector messages(context.get(), listener);
  if (failed(refuseGuesses(getModule())))
    return messages.getError();
  Model host = *this;
  host.module.reset(module->clone(), [](Operation *op) { op->erase(); });
  if (options.onStage)
    options.onStage("generating the GPU's kernels");
  FailureOr<Placement> placement =
      offloadToVulkan(cast<ModuleOp>(*host.module), *resolved);
  if (failed(placement))
    return messages.getError();
  if (absl::Status status = host.compile(path, options); !status.ok())
    return status;
  return *placement;
}
