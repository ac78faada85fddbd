//===- Tune.cpp - What xlakit tune does -----------------------------------===//

#include "Commands.h"
#include "Driver/Candidates.h"
#include "LoadModel.h"
#include "Run/Tune/Bundle.h"
#include "Run/Tune/Worker.h"

using namespace mlir;
using namespace mlir::xlakit;

static absl::StatusOr<std::string> tuneModel(const Arguments &arguments,
                                             xlart::TuneOptions options) {
  absl::StatusOr<Model> model = loadModel(arguments.model, arguments.import);
  if (!model.ok())
    return model.status();
  options.writer = model->getWriter();
  bool isHere = arguments.bundle.empty();
  // The workers need this process never to have opened Vulkan.
  absl::StatusOr<std::string> description = xlart::Worker::ask(
      [&]() -> absl::StatusOr<std::string> {
        auto gpu = resolveDescription(arguments.gpu, options.device, isHere);
        if (!gpu.ok())
          return gpu.status();
        return *gpu->deviceDescription;
      },
      options.timeout);
  if (!description.ok())
    return description.status();
  VulkanOptions gpu = arguments.gpu;
  gpu.deviceDescription = *description;
  absl::StatusOr<xlart::Candidates> candidates = [&] {
    xlart::ProgressLine progress("finding the kernels");
    return findCandidates(*model, gpu);
  }();
  if (!candidates.ok())
    return candidates.status();
  // A bundle's are all compiled, whether there will be time for them or not.
  constexpr size_t kBundled = 32;
  candidates->limit = arguments.candidates ? arguments.candidates
                      : isHere             ? SIZE_MAX
                                           : kBundled;
  if (isHere)
    return xlart::tune(*candidates, options);
  options.output = arguments.bundle;
  return xlart::writeBundle(*candidates, options);
}

absl::Status xlakit::tune(const Arguments &arguments) {
  xlart::TuneOptions options = arguments.tune;
  options.output = arguments.output;
  options.device = arguments.run.device;
  return xlart::printLines(xlart::isBundle(arguments.model)
                               ? xlart::tuneBundle(arguments.model, options)
                               : tuneModel(arguments, options));
}
