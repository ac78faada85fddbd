//===- Commands.h - What xlakit's commands do -------------------*- C++ -*-===//

#ifndef XLAKIT_TOOLS_XLAKIT_COMMANDS_H
#define XLAKIT_TOOLS_XLAKIT_COMMANDS_H

#include "Run/Run.h"
#include "Run/Tune/Tune.h"
#include "Support/ImportOptions.h"
#include "Target/Vulkan/VulkanOptions.h"

#include <optional>

namespace mlir::xlakit {

/// The command line, parsed. This header includes neither MLIR nor CLI11, so
/// that no file has to compile both.
struct Arguments {
  std::string model, output;
  ImportOptions import;
  std::string target, triple, cpu;
  VulkanOptions gpu;
  bool vulkan = false, reference = false, narrowFloat64 = false;
  bool json = false, loops = false;
  std::string accelerator, svg;
  std::vector<std::string> deny;
  bool allOps = false, listMerges = false;
  std::string otherModel;
  std::optional<double> tolerance;
  xlart::RunOptions run;
  xlart::TuneOptions tune;
  std::string bundle;
  size_t candidates = 0;
};

absl::Status inspect(const Arguments &arguments);
absl::Status convert(const Arguments &arguments);
absl::Status writeTemplate(const Arguments &arguments);
absl::Status compile(const Arguments &arguments);
absl::Status run(const Arguments &arguments);
absl::Status verify(const Arguments &arguments);
absl::Status tune(const Arguments &arguments);
absl::Status partition(const Arguments &arguments);

} // namespace mlir::xlakit

#endif // XLAKIT_TOOLS_XLAKIT_COMMANDS_H
