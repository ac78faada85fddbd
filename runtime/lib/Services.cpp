//===- Services.cpp - What compiled code calls ----------------------------===//

#include "Error.h"
#include "Instance.h"
#include "List.h"

#include <chrono>
#include <cinttypes>
#include <cstdio>

using namespace xlart;

static XlakitInstance &getInstance(abi::Context *context) {
  return *static_cast<XlakitInstance *>(context);
}

static void *allocateFor(abi::Context *context, const abi::Site *site,
                         uint64_t bytes) {
  XlakitInstance &instance = getInstance(context);
  void *memory = instance.heap.allocate(bytes);
  if (!memory)
    instance.status =
        fail(XLAKIT_OUT_OF_MEMORY, "there is not enough memory for its result",
             site->node);
  return memory;
}

static void *allocateOutputFor(abi::Context *context, const abi::Site *site,
                               int64_t output, uint64_t bytes) {
  void *place = getInstance(context).bindings.findPlace(output, bytes);
  return place ? place : allocateFor(context, site, bytes);
}

static void releaseFor(abi::Context *context, void *memory) {
  getInstance(context).heap.release(memory);
}

static int32_t checkFor(abi::Context *context, const abi::Site *site,
                        int64_t condition) {
  XlakitInstance &instance = getInstance(context);
  if (!condition)
    instance.status = fail(XLAKIT_NODE_FAILED, site->text, site->node);
  return instance.status;
}

XlakitStatus xlart::checkCancelled(XlakitInstance &instance,
                                   const abi::Site *site, bool watch) {
  if ((watch && instance.watcher && instance.watcher(instance.watcherUser)) ||
      (instance.cancelled.load(std::memory_order_relaxed) &&
       instance.cancelled.exchange(false)))
    instance.status =
        fail(XLAKIT_CANCELLED, "the run was cancelled", site->node);
  return instance.status;
}

static int32_t pollFor(abi::Context *context, const abi::Site *site,
                       uint64_t trips) {
  XlakitInstance &instance = getInstance(context);
  uint64_t limit = instance.maxLoopIterations;
  // A trip may take less time than a call to the watcher.
  constexpr uint64_t kTripsPerWatch = 64;
  if (limit == 0 || trips < limit)
    return checkCancelled(instance, site, trips % kTripsPerWatch == 0);
  // No exception may pass through compiled code, so this allocates nothing.
  char message[96];
  std::snprintf(
      message, sizeof message,
      "the loop did not end within the limit of %" PRIu64 " iterations", limit);
  return instance.status = fail(XLAKIT_LOOP_LIMIT, message, site->node);
}

/// Does `work` unless the run was cancelled, and tells the profiler.
template <typename Work>
static int32_t runStep(abi::Context *context, const abi::Site *site,
                       int64_t flops, int64_t bytes, Work work) {
  XlakitInstance &instance = getInstance(context);
  if (checkCancelled(instance, site) != XLAKIT_OK)
    return instance.status;
  using Clock = std::chrono::steady_clock;
  Clock::time_point start =
      instance.profiler ? Clock::now() : Clock::time_point();
  work(instance);
  if (instance.profiler) {
    std::chrono::nanoseconds elapsed = Clock::now() - start;
    XlakitEvent event{site->node, site->text, elapsed.count(), flops, bytes};
    instance.profiler(instance.profilerUser, &event);
  }
  return instance.status;
}

template <Threads::Protocol Form>
static int32_t dispatchFor(abi::Context *context, const abi::Site *site,
                           abi::Kernel kernel, const void *arguments,
                           int64_t flops, int64_t bytes, int64_t maxParts) {
  return runStep(context, site, flops, bytes, [&](XlakitInstance &instance) {
    instance.threads.run({kernel, arguments, Form}, flops, bytes, maxParts);
  });
}

static int32_t callCustomFor(abi::Context *context, const abi::Site *site,
                             int64_t op, const int64_t *words) {
  return runStep(context, site, 0, 0, [&](XlakitInstance &instance) {
    instance.status = instance.customOps.call(*site, op, words);
  });
}

static int32_t getCustomShapesFor(abi::Context *context, const abi::Site *site,
                                  int64_t op, const int64_t *words) {
  XlakitInstance &instance = getInstance(context);
  return instance.status = instance.customOps.getShapes(*site, op, words);
}

static int32_t submitFor(abi::Context *context, const abi::Site *site,
                         int64_t part, void *const *buffers) {
  XlakitInstance &instance = getInstance(context);
  if (checkCancelled(instance, site) == XLAKIT_OK)
    instance.status = instance.gpu->run(part, buffers, instance.profiler,
                                        instance.profilerUser);
  return instance.status;
}

void xlart::addServices(XlakitInstance &instance) {
  instance.allocate = allocateFor;
  instance.allocateOutput = allocateOutputFor;
  instance.release = releaseFor;
  instance.dispatch = dispatchFor<Threads::Protocol::EqualParts>;
  instance.share = dispatchFor<Threads::Protocol::Ranges>;
  instance.poll = pollFor;
  instance.check = checkFor;
  instance.resizeList = resizeList;
  instance.countList = countList;
  instance.readList = readList;
  instance.writeList = writeList;
  instance.callCustom = callCustomFor;
  instance.getCustomShapes = getCustomShapesFor;
  instance.submit = submitFor;
}
