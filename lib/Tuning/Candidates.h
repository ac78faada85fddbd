//===- Candidates.h - A model's kernels, under each schedule ----*- C++ -*-===//

#ifndef XLAKIT_TUNING_CANDIDATES_H
#define XLAKIT_TUNING_CANDIDATES_H

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace xlart {

/// One of a model's distinct kernels.
struct TunableKernel {
  struct Tensor {
    /// An XlakitType.
    int32_t type;
    int64_t elements;
  };

  /// Kernels with one key have the same schedules, and are equally fast.
  std::string key;
  /// The first node that has it, and how often the model does.
  std::string node;
  int64_t uses = 0;
  /// The weights are among the inputs. The status of checks is an output.
  std::vector<Tensor> inputs, outputs;
  /// As text, from the default to the one that the compiler expects least of.
  std::vector<std::string> schedules;
};

/// A candidate is a GPU program that has one kernel, under one schedule, and
/// these parts. Its tensors stay on the device, so a run transfers nothing.
enum class CandidatePart {
  /// Takes the kernel's inputs, and then what its outputs hold at first.
  Upload,
  Run,
  /// Gives its outputs.
  Download
};

/// Where candidates come from: the compiler, or a bundle that it wrote.
struct Candidates {
  /// Of the device that they are for.
  std::string description;
  std::vector<TunableKernel> kernels;
  /// Only this many of a kernel's first schedules can be had.
  size_t limit = SIZE_MAX;
  /// Takes a position in `kernels`, and some in its `schedules`. A program is
  /// empty if there is none.
  std::function<std::vector<std::string>(size_t, std::span<const size_t>)>
      getPrograms;

  size_t count(const TunableKernel &kernel) const {
    return std::min(limit, kernel.schedules.size());
  }
};

} // namespace xlart

#endif // XLAKIT_TUNING_CANDIDATES_H
