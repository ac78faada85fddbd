//===- Interpreter.h - Native work in a Python process ----------*- C++ -*-===//

#ifndef XLAKIT_PYTHON_INTERPRETER_H
#define XLAKIT_PYTHON_INTERPRETER_H

#include "absl/functional/function_ref.h"

#include <nanobind/nanobind.h>

namespace xlart::python {

/// Does `work` without the GIL. A thread that outlives the interpreter never
/// returns from this.
void releaseGIL(absl::FunctionRef<void()> work);

/// Does `work` with the GIL, from inside or outside `releaseGIL`. The same
/// holds.
void holdGIL(absl::FunctionRef<void()> work);

/// Keeps this module's libraries from being torn down at exit while a daemon
/// thread is in `releaseGIL`.
void protectExit();

/// Has `os.fork` wait until no thread is in this module's `releaseGIL`.
void protectForks();

} // namespace xlart::python

#endif // XLAKIT_PYTHON_INTERPRETER_H
