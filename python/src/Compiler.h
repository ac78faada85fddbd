//===- Compiler.h - Models, as Python shares them ---------------*- C++ -*-===//

#ifndef XLAKIT_PYTHON_COMPILER_H
#define XLAKIT_PYTHON_COMPILER_H

#include "Binding.h"
#include "Driver/Model.h"

#include "llvm/Support/Signals.h"

#include <mutex>

namespace xlart::python {

/// A model that threads take turns at, since its context has one diagnostic
/// handler. Between turns it has no threads, so that a process may fork.
class SharedModel {
public:
  explicit SharedModel(mlir::xlakit::Model model) : model(std::move(model)) {
    getContext().disableMultithreading();
  }

  void lock() {
    mutex->lock();
    getContext().enableMultithreading();
  }
  bool try_lock() { // NOLINT(readability-identifier-naming): Lockable's name.
    return mutex->try_lock() && (getContext().enableMultithreading(), true);
  }
  void unlock() {
    getContext().disableMultithreading();
    // LLVM takes the signals over whenever it writes a file.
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
  mlir::MLIRContext &getContext() { return *model.getModule()->getContext(); }

  /// Copies share it, as they do the context.
  std::shared_ptr<std::mutex> mutex = std::make_shared<std::mutex>();
};

/// What a command prints with `--json`, and without.
using Report = std::tuple<std::string, std::string>;

void bindVerify(nb::module_ &module);

} // namespace xlart::python

#endif // XLAKIT_PYTHON_COMPILER_H
