//===- Instance.cpp - Runs a loaded model ---------------------------------===//

#include "CustomOps.h"
#include "Error.h"
#include "GPU.h"
#include "Heap.h"
#include "HostCPU.h"
#include "List.h"
#include "Model.h"
#include "Threads.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <pthread.h>
#include <span>
#include <string>
#include <utility>
#include <vector>

using namespace xlart;

/// How many forks lie between this process and the one that made the first
/// instance. Unlike `getpid`, reading it takes no system call.
static std::atomic<int> forkCount = 0;

struct XlakitInstance : abi::Context {
  const abi::Module *module = nullptr;
  AlignedMemory arenaMemory, stateMemory;
  Heap heap;
  Threads threads;
  CustomOps customOps;
  std::unique_ptr<GPU> gpu;
  std::atomic<bool> cancelled = false;
  uint64_t maxLoopIterations = 0;
  XlakitStatus status = XLAKIT_OK;
  XlakitProfiler profiler = nullptr;
  void *profilerUser = nullptr;
  XlakitWatcher watcher = nullptr;
  void *watcherUser = nullptr;

  /// The process whose threads and device these are, as a `forkCount`.
  int owner = forkCount;
  /// 0 once they run.
  int32_t threadsToStart = 0;
  bool isRunning = false, isStateTorn = false, hasLostGPU = false;

  // Kept between runs, so that a run with the same shapes allocates nothing.
  std::vector<XlakitTensor> boundInputs;
  std::vector<std::vector<uint64_t>> inputCopies;
  std::vector<int64_t> inputDims, outputDims;
};

//===----------------------------------------------------------------------===//
// Services for compiled code
//===----------------------------------------------------------------------===//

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

static XlakitStatus checkCancelled(XlakitInstance &instance,
                                   const abi::Site *site, bool watch = true) {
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

static int32_t dispatchFor(abi::Context *context, const abi::Site *site,
                           abi::Kernel kernel, const void *arguments,
                           int64_t flops, int64_t bytes, int64_t maxParts) {
  return runStep(context, site, flops, bytes, [&](XlakitInstance &instance) {
    instance.threads.run(kernel, arguments, flops, bytes, maxParts);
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

//===----------------------------------------------------------------------===//
// Forks
//===----------------------------------------------------------------------===//

/// A forked child has only the thread that forked. What the others used, or
/// were in the middle of changing, is replaced and never destroyed.
static void adopt(XlakitInstance &instance) {
  if (instance.owner == forkCount)
    return;
  instance.owner = forkCount;
  instance.threadsToStart =
      std::max(instance.threadsToStart, instance.threads.size());
  std::construct_at(&instance.threads);
  instance.hasLostGPU |= instance.gpu.release() != nullptr;
  if (!std::exchange(instance.isRunning, false))
    return;
  instance.isStateTorn = instance.module->stateBytes != 0;
  instance.cancelled = false;
  auto renew = [](auto &...members) { (std::construct_at(&members), ...); };
  renew(instance.heap, instance.boundInputs, instance.inputCopies,
        instance.inputDims, instance.outputDims);
}

static XlakitStatus prepare(XlakitInstance &instance) {
  adopt(instance);
  if (instance.hasLostGPU)
    return fail(XLAKIT_DEVICE_FAILED, GPU::kLostInFork);
  if (instance.isStateTorn)
    return fail(XLAKIT_INVALID_ARGUMENT,
                "the process was forked during a run, so the model's state is "
                "half written; reset it first");
  if (instance.threadsToStart != 0 &&
      !instance.threads.start(std::exchange(instance.threadsToStart, 0)))
    return fail(XLAKIT_OUT_OF_MEMORY,
                "the system can't start that many threads; ask for fewer");
  return XLAKIT_OK;
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

static std::string describe(int32_t type, const int64_t *dims, int32_t rank) {
  std::string text = std::string(xlakitTypeName(type)) + "[";
  for (int32_t i = 0; i < rank; ++i)
    text += (i ? ", " : "") + (dims[i] < 0 ? "?" : std::to_string(dims[i]));
  return text + "]";
}

/// Checks `tensor` against `port`, and gives its size.
static XlakitStatus checkInput(const XlakitPort &port,
                               const XlakitTensor &tensor, size_t &bytes) {
  bytes = xlakitTypeSize(port.type);
  bool fits = tensor.type == port.type && tensor.rank == port.rank;
  for (int32_t i = 0; fits && i < port.rank; ++i)
    fits = tensor.dims[i] >= 0 &&
           (port.dims[i] < 0 || port.dims[i] == tensor.dims[i]) &&
           !__builtin_mul_overflow(bytes, tensor.dims[i], &bytes);
  if (!fits)
    return fail(XLAKIT_INVALID_ARGUMENT,
                "the input must be " +
                    describe(port.type, port.dims, port.rank) + ", but is " +
                    describe(tensor.type, tensor.dims, tensor.rank),
                port.name);
  if (bytes != 0 && (!tensor.data || reinterpret_cast<uintptr_t>(tensor.data) %
                                         xlakitTypeSize(port.type)))
    return fail(XLAKIT_INVALID_ARGUMENT,
                "the input's data is null or misaligned", port.name);
  return XLAKIT_OK;
}

/// Makes the inputs independent of the last run's outputs, which this run
/// overwrites.
static XlakitStatus bindInputs(XlakitInstance &instance,
                               std::span<const XlakitPort> ports,
                               const XlakitTensor *inputs) {
  instance.boundInputs.assign(inputs, inputs + ports.size());
  if (instance.inputCopies.size() < ports.size())
    instance.inputCopies.resize(ports.size());
  instance.inputDims.clear();
  for (size_t i = 0; i < ports.size(); ++i) {
    XlakitTensor &input = instance.boundInputs[i];
    size_t bytes = 0;
    if (XlakitStatus status = checkInput(ports[i], input, bytes))
      return status;
    instance.inputDims.insert(instance.inputDims.end(), input.dims,
                              input.dims + input.rank);
    uint64_t arenaOffset = reinterpret_cast<uintptr_t>(input.data) -
                           reinterpret_cast<uintptr_t>(instance.arena);
    if (bytes != 0 &&
        (std::cmp_less(arenaOffset, instance.module->arenaBytes) ||
         instance.heap.contains(input.data))) {
      std::vector<uint64_t> &copy = instance.inputCopies[i];
      copy.resize(bytes / sizeof(uint64_t) + 1);
      input.data = std::memcpy(copy.data(), input.data, bytes);
    }
  }
  const int64_t *dims = instance.inputDims.data();
  for (XlakitTensor &input : instance.boundInputs)
    input.dims = std::exchange(dims, dims + input.rank);
  instance.inputs = instance.boundInputs.data();
  return XLAKIT_OK;
}

static void bindOutputs(XlakitInstance &instance,
                        std::span<const XlakitPort> ports,
                        XlakitTensor *outputs) {
  instance.outputDims.clear();
  for (const XlakitPort &port : ports)
    instance.outputDims.insert(instance.outputDims.end(), port.dims,
                               port.dims + port.rank);
  instance.outputs = outputs;
  const int64_t *dims = instance.outputDims.data();
  for (const XlakitPort &port : ports)
    *outputs++ = {nullptr, std::exchange(dims, dims + port.rank), port.rank,
                  port.type};
}

XlakitStatus xlakitInstanceRun(XlakitInstance *instance, int32_t signature,
                               const XlakitTensor *inputs, int32_t inputCount,
                               XlakitTensor *outputs, int32_t outputCount) try {
  if (signature < 0 || signature >= instance->module->entryCount)
    return fail(XLAKIT_INVALID_ARGUMENT,
                "the model has no signature " + std::to_string(signature));
  const abi::Entry &entry = instance->module->entries[signature];
  const XlakitSignature &ports = entry.signature;
  if (inputCount != ports.inputCount || outputCount != ports.outputCount)
    return fail(XLAKIT_INVALID_ARGUMENT,
                "the signature has " + std::to_string(ports.inputCount) +
                    " inputs and " + std::to_string(ports.outputCount) +
                    " outputs, but the call has " + std::to_string(inputCount) +
                    " and " + std::to_string(outputCount));
  if (XlakitStatus status = prepare(*instance))
    return status;
  instance->isRunning = true;
  auto end = [](XlakitInstance *running) { running->isRunning = false; };
  std::unique_ptr<XlakitInstance, decltype(end)> untilReturn(instance);
  if (XlakitStatus status = bindInputs(
          *instance, {ports.inputs, ports.inputs + inputCount}, inputs))
    return status;
  bindOutputs(*instance, {ports.outputs, ports.outputs + outputCount}, outputs);
  instance->heap.releaseAll();
  instance->status = XLAKIT_OK;
  static constexpr abi::Site kStart = {"", ""};
  if (checkCancelled(*instance, &kStart) == XLAKIT_OK)
    entry.run(instance);
  return instance->status;
} catch (const std::bad_alloc &) {
  return fail(XLAKIT_OUT_OF_MEMORY, "out of memory");
}

//===----------------------------------------------------------------------===//
// Lifetime and control
//===----------------------------------------------------------------------===//

/// So that even the first run allocates nothing.
static void reserveBindings(XlakitInstance &instance,
                            const XlakitSignature &signature) {
  auto countDims = [](const XlakitPort *ports, int32_t count) {
    size_t dims = 0;
    for (const XlakitPort &port : std::span(ports, count))
      dims += port.rank;
    return dims;
  };
  instance.boundInputs.reserve(signature.inputCount);
  instance.inputCopies.reserve(signature.inputCount);
  instance.inputDims.reserve(countDims(signature.inputs, signature.inputCount));
  instance.outputDims.reserve(
      countDims(signature.outputs, signature.outputCount));
}

XlakitStatus xlakitInstanceCreate(const XlakitModel *model, int32_t threads,
                                  XlakitInstance **instance) {
  return xlakitInstanceCreateOnDevice(model, threads, -1, instance);
}

XlakitStatus xlakitInstanceCreateOnDevice(const XlakitModel *model,
                                          int32_t threads, int32_t device,
                                          XlakitInstance **instance) try {
  constexpr int32_t kMaxThreads = 1024;
  *instance = nullptr;
  if (threads < 0 || threads > kMaxThreads)
    return fail(XLAKIT_INVALID_ARGUMENT, "the thread count must be from 0 to " +
                                             std::to_string(kMaxThreads));
  [[maybe_unused]] static int countsForks =
      pthread_atfork(nullptr, nullptr, [] { ++forkCount; });
  auto created = std::make_unique<XlakitInstance>();
  created->module = model->module;
  if (XlakitStatus status =
          created->customOps.bind(*model->module, model->kernels))
    return status;
  const abi::vulkan::Program *program = model->module->gpuProgram;
  if (!program && device != -1)
    return fail(XLAKIT_INVALID_ARGUMENT,
                "the model was compiled for the CPU, so it takes no device");
  if (program && program->parts.count > 0)
    if (XlakitStatus status = GPU::create(*program, device, created->gpu))
      return status;
  created->arenaMemory = allocateAligned(model->module->arenaBytes);
  created->stateMemory = allocateAligned(model->module->stateBytes);
  if (!created->arenaMemory || !created->stateMemory)
    return fail(XLAKIT_OUT_OF_MEMORY,
                "the model needs " +
                    std::to_string(model->module->arenaBytes +
                                   model->module->stateBytes) +
                    " bytes of working memory, which are not available");
  created->threadsToStart =
      threads ? threads : std::min(countAvailableCPUs(), kMaxThreads);
  if (XlakitStatus status = prepare(*created))
    return status;
  static_cast<abi::Context &>(*created) = {.arena = created->arenaMemory.get(),
                                           .state = created->stateMemory.get(),
                                           .inputs = nullptr,
                                           .outputs = nullptr,
                                           .allocate = allocateFor,
                                           .release = releaseFor,
                                           .dispatch = dispatchFor,
                                           .poll = pollFor,
                                           .check = checkFor,
                                           .resizeList = resizeList,
                                           .countList = countList,
                                           .readList = readList,
                                           .writeList = writeList,
                                           .callCustom = callCustomFor,
                                           .getCustomShapes =
                                               getCustomShapesFor,
                                           .submit = submitFor};
  for (int64_t i = 0; i < model->module->entryCount; ++i)
    reserveBindings(*created, model->module->entries[i].signature);
  xlakitInstanceReset(created.get());
  *instance = created.release();
  return XLAKIT_OK;
} catch (const std::bad_alloc &) {
  return fail(XLAKIT_OUT_OF_MEMORY, "out of memory");
}

void xlakitInstanceDestroy(XlakitInstance *instance) {
  if (instance)
    adopt(*instance);
  delete instance;
}

const char *xlakitInstanceDevice(const XlakitInstance *instance) {
  return instance->gpu ? instance->gpu->getName() : "";
}

void xlakitInstanceCancel(XlakitInstance *instance) {
  instance->cancelled = true;
}

void xlakitInstanceSetMaxLoopIterations(XlakitInstance *instance,
                                        uint64_t count) {
  instance->maxLoopIterations = count;
}

void xlakitInstanceReset(XlakitInstance *instance) {
  adopt(*instance);
  instance->isStateTorn = false;
  std::memset(instance->state, 0, instance->module->stateBytes);
}

void xlakitInstanceSetProfiler(XlakitInstance *instance,
                               XlakitProfiler profiler, void *user) {
  instance->profiler = profiler;
  instance->profilerUser = user;
}

void xlakitInstanceSetWatcher(XlakitInstance *instance, XlakitWatcher watcher,
                              void *user) {
  instance->watcher = watcher;
  instance->watcherUser = user;
}
