//===- Threads.h - Shares kernels out among threads -------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_THREADS_H
#define XLAKIT_RUNTIME_LIB_THREADS_H

#include "ModuleABI.h"

#include <memory>
#include <pthreadpool.h>

namespace xlart {

class Threads {
public:
  /// `threads` includes the caller. Returns false if they can't be made.
  bool start(int64_t threads);
  /// As `abi::Context::dispatch`.
  void run(abi::Kernel kernel, const void *arguments, int64_t flops,
           int64_t bytes, int64_t maxParts);

private:
  std::unique_ptr<pthreadpool, void (*)(pthreadpool_t)> pool{
      nullptr, pthreadpool_destroy};
  int64_t count = 1;
};

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_THREADS_H
