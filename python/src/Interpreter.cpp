//===- Interpreter.cpp - Native work in a Python process ------------------===//

#include "Interpreter.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cxxabi.h>
#include <pthread.h>
#include <thread>
#include <unistd.h>

using namespace xlart;
namespace nb = nanobind;

/// The threads that are at work, and the callers that keep others from
/// starting. Unlike a lock, they can be set right in a forked child.
static std::atomic<int> workers = 0, holds = 0;
static thread_local int ownWork = 0;

static void nap() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

/// Once Python is exiting, it ends a thread that wants the GIL by unwinding its
/// stack. That would abort in a destructor, so the thread sleeps instead.
static void outliveInterpreter(absl::FunctionRef<void()> work) {
  try {
    work();
  } catch (abi::__forced_unwind &) {
    for (workers -= ownWork;;)
      pause();
  }
}

namespace {
struct Released {
  Released() {
    while (++workers, holds != 0 && ownWork == 0) {
      --workers;
      nap();
    }
    ++ownWork;
  }
  ~Released() {
    --ownWork;
    --workers;
    outliveInterpreter([&] { PyEval_RestoreThread(state); });
  }

  PyThreadState *state = PyEval_SaveThread();
};
} // namespace

void python::releaseGIL(absl::FunctionRef<void()> work) {
  Released released;
  work();
}

void python::holdGIL(absl::FunctionRef<void()> work) {
  std::exception_ptr exception;
  outliveInterpreter([&] {
    // No destructor may give back a GIL that the thread has lost.
    PyGILState_STATE state = PyGILState_Ensure();
    try {
      work();
    } catch (const std::exception &) {
      exception = std::current_exception();
    }
    PyGILState_Release(state);
  });
  if (exception)
    std::rethrow_exception(exception);
}

void python::protectExit() {
  // What a daemon thread holds is never freed, and is no leak.
  nb::set_leak_warnings(false);
  pthread_atfork(nullptr, nullptr, [] {
    workers = ownWork;
    holds = 0;
  });
  Py_AtExit([] {
    constexpr int kMaxNaps = 500;
    ++holds;
    for (int naps = 0; workers != 0 && naps < kMaxNaps; ++naps)
      nap();
    // The work may never end. This runs before any library's destructors.
    if (workers != 0)
      on_exit(
          [](int status, void *) {
            std::fflush(nullptr);
            _exit(status);
          },
          nullptr);
  });
}

void python::protectForks() {
  auto hold = [] {
    ++holds;
    PyThreadState *state = PyEval_SaveThread();
    while (workers != ownWork)
      nap();
    outliveInterpreter([&] { PyEval_RestoreThread(state); });
  };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(hold),
      nb::arg("after_in_parent") = nb::cpp_function([] { --holds; }));
}
