//===- Estimate.cpp - How long an effort takes ----------------------------===//

#include "Dialect/Vulkan/Transforms/Effort.h"

using namespace mlir::xlakit::vulkan;

namespace {
/// In cycles, unless it says otherwise. They are fitted to the times of some
/// thousand schedules on an H200, as docs/vulkan.md tells.
struct Costs {
  /// In steps of the reduction: other instructions, and a thread's set-up.
  double otherOp = 0.312, load = 0.157, sharedLoad = 0.0694, threadOps = 2.88;
  /// For a compute unit's schedulers, and for its cache.
  double issue = 1.38, line = 0.595, sharedLine = 1.27, loadLine = 0.119;
  /// A byte on its way to one unit, and while all units load one.
  double unitByte = 0.000354, deviceByte = 0.00216;
  /// For a thread that has the unit to itself.
  double op = 0.646, wait = 131, stagedTrip = 156, barrier = 43,
         loadWait = 27.9, wave = 878;
  /// For starting, and for fetching an instruction.
  double dispatch = 6.6e+03, workgroup = 17.1, subgroup = 0.48, code = 3;
  /// The bounds overlap only in part, so they add up as a norm of this order.
  double power = 1.11;
};
} // namespace

/// Returns how many workgroups a compute unit holds at once. NVIDIA's driver
/// gives them all together little more shared memory than one may have.
static double countResident(const Effort &effort, double threads,
                            const Device &device) {
  constexpr double kWorkgroups = 32, kThreads = 2048, kRegisters = 65536;
  // Not all that a trip loads is live at once.
  double registers = std::min(0.6 * effort.registers + 24, 255.0);
  double most = std::min({kWorkgroups, kThreads / threads,
                          kRegisters / (threads * registers),
                          static_cast<double>(device.sharedBytes + 8192) /
                              (effort.countSharedBytes() + 2048)});
  return std::max(std::floor(most), 1.0);
}

double Effort::countCycles(const Schedule &s, const Device &device) const {
  constexpr Costs kCosts;
  // A unit runs four groups of 32 threads in a cycle.
  constexpr double kWarp = 32, kSchedulers = 4;
  double threads = static_cast<double>(
      llvm::alignTo(s.getWorkgroupSize(), device.subgroupSize));
  double mean = static_cast<double>(s.countWorkgroups()) /
                static_cast<double>(device.computeUnits);
  // The busiest unit takes its workgroups in waves.
  double most = std::ceil(mean);
  double waves = std::ceil(most / countResident(*this, threads, device));
  double warps = most / waves * threads / kWarp;
  double ops = stepOps + kCosts.otherOp * otherOps + kCosts.load * loads +
               kCosts.sharedLoad * sharedLoads + kCosts.threadOps;

  double arithmetic = kCosts.issue * ops * std::ceil(warps / kSchedulers);
  double cache = warps * (kCosts.line * lines + kCosts.loadLine * loads +
                          kCosts.sharedLine * sharedLoads);
  double memory =
      bytes * (kCosts.unitByte * most + kCosts.deviceByte * mean) / waves;
  double latency = kCosts.op * ops + kCosts.wait * waits +
                   kCosts.loadWait * loads + kCosts.stagedTrip * stagedTrips +
                   kCosts.barrier * barriers + kCosts.wave;
  double sum = 0;
  for (double bound : {arithmetic, cache, memory, latency})
    sum += std::pow(bound, kCosts.power);
  return kCosts.dispatch + kCosts.workgroup * most + kCosts.code * code +
         waves * (kCosts.subgroup * warps + std::pow(sum, 1 / kCosts.power));
}
