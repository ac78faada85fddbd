//===- Compiler.h - Models, as Python shares them ---------------*- C++ -*-===//

#ifndef XLAKIT_PYTHON_COMPILER_H
#define XLAKIT_PYTHON_COMPILER_H

#include "Binding.h"
#include "Driver/Model.h"
#include "Support/ThreadedContext.h"

#include "llvm/Support/Signals.h"

#include <mutex>

namespace xlart::python {

/// A model that threads take turns at, since its context has one diagnostic
/// handler. Between turns it has no threads, so that a process may fork.
class SharedModel {
public:
  explicit SharedModel(mlir::xlakit::Model model) : model(std::move(model)) {
    getContext().stopThreads();
  }

  void lock() { mutex->lock(); }
  // NOLINTNEXTLINE(readability-identifier-naming): Lockable's name.
  bool try_lock() { return mutex->try_lock(); }
  void unlock() {
    getContext().stopThreads();
    // LLVM takes the signals over whenever it links.
    llvm::sys::unregisterHandlers();
    mutex->unlock();
  }

  /// As `withoutGIL`, in a turn of its own.
  template <typename Work>
  auto use(Work work) {
    return withoutGIL([&](const auto &note) {
      std::scoped_lock turn(*this);
      return work(note);
    });
  }

  mlir::xlakit::Model model;

private:
  mlir::xlakit::ThreadedContext &getContext() {
    return *static_cast<mlir::xlakit::ThreadedContext *>(
        model.getModule()->getContext());
  }

  /// Copies share it, as they do the context.
  std::shared_ptr<std::mutex> mutex = std::make_shared<std::mutex>();
};

/// What a command prints with `--json`, and without.
using Report = std::tuple<std::string, std::string>;

void bindVerify(nb::module_ &module);

} // namespace xlart::python

#endif // XLAKIT_PYTHON_COMPILER_H
