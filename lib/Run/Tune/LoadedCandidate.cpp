//===- LoadedCandidate.cpp - A candidate on the device --------------------===//

#include "Run/Tune/LoadedCandidate.h"

#include "ModuleABI.h"
#include "Run/RuntimeStatus.h"

namespace xlart {

LoadedCandidate::~LoadedCandidate() {
  xlakitInstanceDestroy(instance);
  xlakitModelDestroy(model);
}

absl::Status LoadedCandidate::load(const std::string &program, int32_t device) {
  auto submit = [](abi::Context *context) {
    static constexpr abi::Site kSite = {"", ""};
    const auto &self = *static_cast<const LoadedCandidate *>(context->weights);
    context->submit(context, &kSite, static_cast<int64_t>(self.part),
                    self.buffers.data());
  };
  abi::Entry entry = {};
  entry.run = submit;
  abi::Module module = {};
  module.version = abi::kVersion;
  module.bytes = sizeof module;
  module.cpuFeatures = "";
  module.entries = {&entry, 1, sizeof entry};
  module.gpuProgram =
      reinterpret_cast<const abi::vulkan::Program *>(program.data());
  // That is all that a model's code is handed of its own.
  module.weights = this;
  if (xlakitModelOpen(reinterpret_cast<const XlakitModule *>(&module),
                      &model) != XLAKIT_OK ||
      xlakitInstanceCreateOnDevice(model, /*threads=*/1, device, &instance) !=
          XLAKIT_OK)
    return getRuntimeError();
  xlakitInstanceSetProfiler(
      instance,
      [](void *total, const XlakitEvent *event) {
        *static_cast<int64_t *>(total) += event->nanoseconds;
      },
      &nanoseconds);
  return absl::OkStatus();
}

absl::StatusOr<double> LoadedCandidate::run(CandidatePart part,
                                            std::span<Array> tensors) {
  this->part = part;
  buffers.clear();
  for (Array &tensor : tensors)
    buffers.push_back(tensor.bytes.data());
  nanoseconds = 0;
  if (xlakitInstanceRun(instance, 0, nullptr, 0, nullptr, 0) != XLAKIT_OK)
    return getRuntimeError();
  return static_cast<double>(nanoseconds) / 1e3;
}

} // namespace xlart
