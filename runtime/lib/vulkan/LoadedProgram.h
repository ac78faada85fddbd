//===- LoadedProgram.h - Runs the parts of one instance ---------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_VULKAN_LOADEDPROGRAM_H
#define XLAKIT_RUNTIME_LIB_VULKAN_LOADEDPROGRAM_H

#include "Commands.h"
#include "SharedProgram.h"
#include "Transfers.h"

#include <array>
#include <chrono>

namespace xlart::vulkan {

/// Says that the tensor which the host's code has at `address` is in `buffer`.
struct Loan {
  const void *address;
  XlakitVulkanBuffer buffer;
};

class LoadedProgram final : public GPU {
public:
  LoadedProgram(const Program &program, Choice choice);

  const char *getName() const override { return name.c_str(); }
  XlakitStatus run(int64_t number, void *const *buffers,
                   XlakitProfiler profiler, void *user) noexcept override;

  bool isOnLentDevice() const { return device.isLent; }
  /// The application's buffers, for the run in progress on its device.
  std::vector<Loan> loans;

private:
  struct LoadedPart : Part {
    using Part::Part;
    std::vector<Step> steps;
    VkCommandBuffer recorded = VK_NULL_HANDLE;
    /// Made for the first profile.
    VkQueryPool timestamps = VK_NULL_HANDLE;
  };
  using Times = std::vector<std::chrono::nanoseconds>;

  Shortcuts findShortcuts() const;
  VkDescriptorBufferInfo locate(const ByteRange &range) const;
  char *getData(const Transfer &transfer) const;
  VkDescriptorPool makeDescriptorPool();
  Step bind(const Command &command, VkDescriptorPool pool) const;

  const Loan *findLoan(const void *address) const;
  std::vector<Step> useLoans(const LoadedPart &part,
                             void *const *buffers) const;
  void runTimed(LoadedPart &part, std::span<const Step> steps, Times &times);
  void report(const Part &part, const Times &times, XlakitProfiler profiler,
              void *user) const;

  Program program;
  std::shared_ptr<SharedProgram> shared;
  Device &device;
  std::string name;
  Resources resources;
  /// For each `Pool`.
  std::array<Buffer, 3> pools;
  std::vector<LoadedPart> parts;
  /// For a run that differs from what its part has recorded.
  VkCommandBuffer spare;
};

} // namespace xlart::vulkan

#endif // XLAKIT_RUNTIME_LIB_VULKAN_LOADEDPROGRAM_H
