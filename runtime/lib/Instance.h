//===- Instance.h - All that a run changes ----------------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_INSTANCE_H
#define XLAKIT_RUNTIME_LIB_INSTANCE_H

#include "Bindings.h"
#include "CustomOps.h"
#include "GPU.h"
#include "Heap.h"
#include "Model.h"
#include "Threads.h"

#include <atomic>

struct XlakitInstance : xlart::abi::Context {
  const XlakitModel *model = nullptr;
  xlart::AlignedMemory arenaMemory, stateMemory;
  xlart::Heap heap;
  xlart::Bindings bindings;
  xlart::Threads threads;
  xlart::CustomOps customOps;
  std::unique_ptr<xlart::GPU> gpu;
  std::atomic<bool> cancelled = false;
  uint64_t maxLoopIterations = 0;
  XlakitStatus status = XLAKIT_OK;
  XlakitProfiler profiler = nullptr;
  void *profilerUser = nullptr;
  XlakitWatcher watcher = nullptr;
  void *watcherUser = nullptr;

  /// The process whose threads and device these are, as a count of forks.
  int owner = 0;
  /// 0 once they run.
  int32_t threadsToStart = 0;
  bool isRunning = false, isStateTorn = false, hasLostGPU = false;
};

namespace xlart {

XlakitStatus createInstance(const XlakitModel *model, int32_t threads,
                            GPU::Choice device, XlakitInstance **instance);

/// Fails unless the model has such a signature.
XlakitStatus checkCall(const XlakitModel &model, int32_t signature,
                       int32_t inputCount, int32_t outputCount);

/// Gives `instance` the functions that compiled code calls.
void addServices(XlakitInstance &instance);

/// Fails the run at `site` if it was cancelled or, with `watch`, if the watcher
/// says so. Returns the run's status.
XlakitStatus checkCancelled(XlakitInstance &instance, const abi::Site *site,
                            bool watch = true);

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_INSTANCE_H
