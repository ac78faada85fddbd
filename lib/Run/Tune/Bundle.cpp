//===- Bundle.cpp - Candidates, for a device with no compiler -------------===//
//
// A bundle is an .npz of arrays of bytes: first a list of the kernels as JSON,
// and then the program of each candidate, in the order of that list.
//
//===----------------------------------------------------------------------===//

#include "Run/Tune/Bundle.h"

#include "ModuleABI.h"
#include "Run/Console.h"
#include "Run/NumPyFiles.h"

#include "absl/strings/str_format.h"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

namespace xlart {

using nlohmann::json;

static constexpr std::string_view kListName = "xlakit_candidates";
/// Of the list, and of what `CandidatePart` promises. `xla-run` takes no other.
static constexpr int kVersion = 1;

// NOLINTBEGIN(readability-identifier-naming): the library's names.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TunableKernel::Tensor, type, elements)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TunableKernel, key, node, uses, inputs,
                                   outputs, schedules)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Candidates, description, kernels, limit)
// NOLINTEND(readability-identifier-naming)

static json getVersions() { return {kVersion, abi::kVersion}; }

static Array toArray(std::string name, std::string_view bytes) {
  return {std::move(name),
          XLAKIT_UINT8,
          {std::ssize(bytes)},
          {bytes.begin(), bytes.end()}};
}

absl::StatusOr<std::string> writeBundle(const Candidates &candidates,
                                        const TuneOptions &options) {
  if (std::string problem = options.writer.check(options.output);
      !problem.empty())
    return absl::InvalidArgumentError(problem);
  json list = candidates;
  list["versions"] = getVersions();
  std::vector<Array> arrays = {
      toArray(std::string(kListName),
              list.dump(-1, ' ', false, json::error_handler_t::replace))};
  ProgressLine progress("compiling the candidates");
  for (size_t i = 0; i < candidates.kernels.size(); ++i) {
    progress.setActivity(
        absl::StrFormat("compiling the candidates of kernel %d of %d", i + 1,
                        candidates.kernels.size()));
    std::vector<size_t> schedules(candidates.count(candidates.kernels[i]));
    std::iota(schedules.begin(), schedules.end(), 0);
    for (const std::string &program : candidates.getPrograms(i, schedules))
      arrays.push_back(toArray(std::to_string(arrays.size()), program));
  }
  absl::StatusOr<std::string> bytes = encodeNpz(arrays, /*compress=*/true);
  if (!bytes.ok())
    return bytes.status();
  if (std::string problem = options.writer.write(options.output, *bytes);
      !problem.empty())
    return absl::UnavailableError(problem);
  return absl::StrFormat(
      "%d candidates, for %d distinct kernels\n"
      "on the device, run: xla-run %s -o tuning.json\n",
      arrays.size() - 1, candidates.kernels.size(),
      escape(std::filesystem::path(options.output).filename().string()));
}

bool isBundle(const std::string &path) {
  // Where a ZIP file has the name of its first entry.
  constexpr size_t kNameOffset = 30;
  std::string start(kNameOffset + kListName.size(), '\0');
  // A pipe can be read only once.
  if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored))
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start.starts_with("PK") && start.ends_with(kListName);
}

/// The result refers to `arrays`.
static absl::StatusOr<Candidates>
readCandidates(std::span<const Array> arrays) {
  json list = json::parse(arrays.front().bytes);
  if (list.at("versions") != getVersions())
    return absl::InvalidArgumentError(
        " was written by another release; make it with the xlakit that "
        "belongs to this xla-run");
  Candidates candidates = list;
  std::vector<size_t> starts = {1};
  for (const TunableKernel &kernel : candidates.kernels)
    starts.push_back(starts.back() + candidates.count(kernel));
  if (starts.back() != arrays.size())
    return absl::InvalidArgumentError(" is damaged: candidates are missing");
  candidates.getPrograms = [=](size_t kernel,
                               std::span<const size_t> schedules) {
    std::vector<std::string> programs;
    for (size_t schedule : schedules) {
      const std::vector<char> &bytes = arrays[starts[kernel] + schedule].bytes;
      programs.emplace_back(bytes.begin(), bytes.end());
    }
    return programs;
  };
  return candidates;
}

absl::StatusOr<std::string> tuneBundle(const std::string &path,
                                       TuneOptions options) try {
  if (options.output.empty())
    return absl::InvalidArgumentError(
        quote(path) + " is a bundle of candidates; to time them, add "
                      "-o tuning.json");
  options.writer.protectModel(path);
  absl::StatusOr<std::vector<Array>> arrays = readArrays(path);
  if (!arrays.ok())
    return arrays.status();
  if (arrays->empty())
    return absl::InvalidArgumentError(quote(path) + " is damaged: it is empty");
  absl::StatusOr<Candidates> candidates = readCandidates(*arrays);
  if (!candidates.ok())
    return absl::InvalidArgumentError(
        quote(path) + std::string(candidates.status().message()));
  return tune(*candidates, options);
} catch (const json::exception &) {
  return absl::InvalidArgumentError(
      quote(path) + " is damaged: its list of kernels can't be read");
}

} // namespace xlart
