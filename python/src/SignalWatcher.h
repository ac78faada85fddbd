//===- SignalWatcher.h - Python's signals during a run ----------*- C++ -*-===//

#ifndef XLAKIT_PYTHON_SIGNALWATCHER_H
#define XLAKIT_PYTHON_SIGNALWATCHER_H

#include "Binding.h"

#include <chrono>
#include <ctime>

namespace xlart::python {

/// Python runs a signal's handler only when it is asked to. This asks now and
/// then during a run, which goes on unless the handler raises.
class SignalWatcher {
public:
  static constexpr std::chrono::milliseconds kInterval{100};

  /// Only the main thread runs handlers.
  explicit SignalWatcher(bool isMainThread) : isMainThread(isMainThread) {}

  bool hasRaised() {
    if (isMainThread && !exception)
      holdGIL([&] {
        if (PyErr_CheckSignals() != 0)
          exception = std::make_exception_ptr(nb::python_error());
      });
    return isPending();
  }
  void watch(XlakitInstance *instance) {
    xlakitInstanceSetWatcher(instance, isMainThread ? poll : nullptr, this);
  }
  bool isPending() const { return exception != nullptr; }
  /// Needs the GIL.
  void rethrow() const {
    if (exception)
      std::rethrow_exception(exception);
  }

private:
  /// This clock takes a fraction of the time of the exact one.
  static std::chrono::nanoseconds now() {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return std::chrono::seconds(time.tv_sec) +
           std::chrono::nanoseconds(time.tv_nsec);
  }
  static int32_t poll(void *user) {
    auto &watcher = *static_cast<SignalWatcher *>(user);
    if (now() - watcher.last < kInterval)
      return false;
    bool hasRaised = watcher.hasRaised();
    watcher.last = now();
    return hasRaised;
  }

  bool isMainThread;
  std::chrono::nanoseconds last = now();
  std::exception_ptr exception;
};

} // namespace xlart::python

#endif // XLAKIT_PYTHON_SIGNALWATCHER_H
