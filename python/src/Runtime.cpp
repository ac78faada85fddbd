//===- Runtime.cpp - xlakit._runtime, which links no LLVM -----------------===//

#include "Binding.h"
#include "RuntimeStatus.h"

#include <atomic>
#include <csignal>
#include <mutex>
#include <optional>
#include <unistd.h>

using namespace xlart;
using namespace xlart::python;

namespace {
/// While it lives, Ctrl-C also cancels a run. For the main thread only.
class CancelOnInterrupt {
public:
  explicit CancelOnInterrupt(XlakitInstance *instance) {
    running = instance;
    hasFired = false;
    struct sigaction action = {};
    action.sa_handler = handle;
    sigaction(SIGINT, &action, &previous);
  }
  ~CancelOnInterrupt() {
    // A thread that compiles may have set or restored a handler since.
    struct sigaction current = {};
    sigaction(SIGINT, nullptr, &current);
    if (current.sa_handler == handle)
      sigaction(SIGINT, &previous, nullptr);
    running = nullptr;
  }

  static inline std::atomic<bool> hasFired;

private:
  static void handle(int) {
    hasFired = true;
    PyErr_SetInterrupt();
    if (XlakitInstance *instance = running)
      xlakitInstanceCancel(instance);
  }

  static inline std::atomic<XlakitInstance *> running;
  struct sigaction previous = {};
};

/// A loaded `model.so`, with one instance that callers take turns at.
class Program {
public:
  Program(int32_t threads, int32_t device) : threads(threads), device(device) {}
  Program(const Program &) = delete;
  ~Program() {
    // A forked child has none of the threads that this would wait for.
    if (owner == getpid())
      xlakitInstanceDestroy(instance);
    xlakitModelDestroy(model);
  }

  void load(const std::string &path, const Strings &opLibraries);
  nb::list describe() const;
  nb::dict run(const std::string &name, const std::vector<NamedArray> &arrays,
               FillMode fill, uint64_t maxLoopIterations, bool isInterruptible);
  void reset();

private:
  absl::StatusOr<std::vector<Array>> execute(int32_t index,
                                             const std::vector<Array> &inputs,
                                             uint64_t maxLoopIterations,
                                             bool isInterruptible);

  int32_t threads, device;
  XlakitModel *model = nullptr;
  /// Made by the first run, which is what needs the kernels and the GPU.
  XlakitInstance *instance = nullptr;
  bool isCancelled = false;
  pid_t owner = 0;
  /// Is only taken without the GIL.
  std::mutex mutex;
};
} // namespace

void Program::load(const std::string &path, const Strings &opLibraries) {
  withoutGIL([&](NoteHandler) {
    XlakitStatus status = xlakitModelLoad(path.c_str(), &model);
    for (const std::string &library : opLibraries)
      if (status == XLAKIT_OK)
        status = xlakitModelLoadOps(model, library.c_str());
    return status == XLAKIT_OK ? absl::OkStatus() : getRuntimeError();
  });
}

/// The keys are those of `xlakit inspect --json`.
static nb::list describePorts(const XlakitPort *ports, int32_t count) {
  nb::list list;
  for (const XlakitPort &port : std::span(ports, count)) {
    nb::list shape;
    for (int64_t size : std::span(port.dims, port.rank))
      shape.append(size < 0 ? nb::none() : nb::cast(size));
    nb::dict entry;
    entry["name"] = std::string(port.name);
    entry["dtype"] = xlakitTypeName(port.type);
    entry["shape"] = shape;
    if (*port.alias)
      entry["alias"] = std::string(port.alias);
    if (port.scale != 0) {
      entry["scale"] = port.scale;
      entry["zero_point"] = port.zeroPoint;
    }
    list.append(entry);
  }
  return list;
}

nb::list Program::describe() const {
  nb::list list;
  for (int32_t i = 0; i < xlakitModelSignatureCount(model); ++i) {
    const XlakitSignature &signature = *xlakitModelSignature(model, i);
    nb::dict entry;
    entry["name"] = std::string(signature.name);
    entry["inputs"] = describePorts(signature.inputs, signature.inputCount);
    entry["outputs"] = describePorts(signature.outputs, signature.outputCount);
    list.append(entry);
  }
  return list;
}

absl::StatusOr<std::vector<Array>>
Program::execute(int32_t index, const std::vector<Array> &inputs,
                 uint64_t maxLoopIterations, bool isInterruptible) {
  const XlakitSignature &signature = *xlakitModelSignature(model, index);
  std::vector<XlakitTensor> views = view(inputs),
                            outputs(signature.outputCount);
  auto call = [&] {
    return xlakitInstanceRun(instance, index, views.data(),
                             signature.inputCount, outputs.data(),
                             signature.outputCount);
  };

  std::scoped_lock lock(mutex);
  if (!instance) {
    if (xlakitInstanceCreateOnDevice(model, threads, device, &instance) !=
        XLAKIT_OK)
      return getRuntimeError();
    owner = getpid();
  }
  xlakitInstanceSetMaxLoopIterations(instance, maxLoopIterations);
  // A cancellation that came too late for its run would end this one.
  if (std::exchange(isCancelled, false))
    call();
  std::optional<CancelOnInterrupt> interrupt;
  if (isInterruptible)
    interrupt.emplace(instance);
  XlakitStatus status = call();
  interrupt.reset();
  isCancelled = isInterruptible && CancelOnInterrupt::hasFired &&
                status != XLAKIT_CANCELLED;
  if (status != XLAKIT_OK)
    return getRuntimeError();

  std::vector<Array> copies;
  copies.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i)
    copies.push_back(Array::copy(signature.outputs[i].name, outputs[i]));
  return copies;
}

nb::dict Program::run(const std::string &name,
                      const std::vector<NamedArray> &arrays, FillMode fill,
                      uint64_t maxLoopIterations, bool isInterruptible) {
  std::vector<Array> given = borrow(arrays);
  return toNumPy(
      withoutGIL([&](NoteHandler note) -> absl::StatusOr<std::vector<Array>> {
        absl::StatusOr<int32_t> index = findSignature(model, name);
        if (!index.ok())
          return index.status();
        const XlakitSignature &ports = *xlakitModelSignature(model, *index);
        absl::StatusOr<std::vector<Array>> inputs =
            bindInputs({ports.inputs, ports.inputs + ports.inputCount},
                       std::move(given), fill, note);
        return inputs.ok() ? execute(*index, *inputs, maxLoopIterations,
                                     isInterruptible)
                           : inputs;
      }));
}

void Program::reset() {
  nb::gil_scoped_release released;
  std::scoped_lock lock(mutex);
  if (instance)
    xlakitInstanceReset(instance);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's.
NB_MODULE(_runtime, m) {
  m.attr("VERSION") = XLAKIT_VERSION;
  nb::list types;
  for (int32_t type = 0; type <= XLAKIT_BFLOAT16; ++type)
    types.append(xlakitTypeName(type));
  m.attr("TYPES") = types;

  nb::enum_<FillMode>(m, "FillMode")
      .value("none", FillMode::None)
      .value("zeros", FillMode::Zeros)
      .value("ones", FillMode::Ones)
      .value("random", FillMode::Random);

  nb::class_<Program>(m, "Program")
      .def(nb::init<int32_t, int32_t>())
      .def("load", &Program::load)
      .def("describe", &Program::describe)
      .def("run", &Program::run)
      .def("reset", &Program::reset);
}
