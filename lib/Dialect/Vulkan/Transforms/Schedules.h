//===- Schedules.h - Finds and checks the schedules of kernels --*- C++ -*-===//

#ifndef XLAKIT_DIALECT_VULKAN_TRANSFORMS_SCHEDULES_H
#define XLAKIT_DIALECT_VULKAN_TRANSFORMS_SCHEDULES_H

#include "Dialect/Vulkan/Transforms/Effort.h"

#include <map>

namespace mlir::xlakit::vulkan {

/// Returns why `kernel` can't run by `schedule` on `device`, in words that go
/// on from "this kernel's schedule"; or an empty string.
std::string findMisfit(KernelOp kernel, const Schedule &schedule,
                       const Device &device);

/// Returns up to some hundreds of schedules that fit, the best by the estimate
/// first.
SmallVector<Schedule> listSchedules(KernelOp kernel, const Device &device);

/// Returns true if `schedule` is one of all that were compared for that list.
bool isCandidate(KernelOp kernel, const Schedule &schedule,
                 const Device &device);

/// Remembers its choices, since a model repeats its layers.
class Scheduler {
public:
  /// With `willHalve`, it estimates products as if their factors were float16.
  explicit Scheduler(const Device &device, bool willHalve = false)
      : device(device), willHalve(willHalve) {}

  /// Returns the time that the best schedule takes: infinity if none fits.
  double estimate(KernelOp kernel) { return findBest(kernel).cycles; }
  /// Gives a schedule to `kernel` and to each of its phases that has none, as
  /// far as any fits.
  void schedule(KernelOp kernel);

  struct Choice {
    Schedule schedule;
    double cycles = INFINITY;
  };

private:
  const Choice &findBest(KernelOp kernel);

  Device device;
  bool willHalve;
  std::map<std::pair<std::vector<Workload>, int64_t>, Choice> choices;
};

} // namespace mlir::xlakit::vulkan

#endif // XLAKIT_DIALECT_VULKAN_TRANSFORMS_SCHEDULES_H
