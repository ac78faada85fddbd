//===- ThreadedContext.h - A context within the CPU quota -------*- C++ -*-===//

#ifndef XLAKIT_SUPPORT_THREADEDCONTEXT_H
#define XLAKIT_SUPPORT_THREADEDCONTEXT_H

#include "HostCPU.h"

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/ThreadPool.h"

namespace mlir::xlakit {

/// MLIR's own pool has a thread for each CPU, whatever a container's quota.
inline llvm::ThreadPoolStrategy getThreadStrategy() {
  return llvm::hardware_concurrency(xlart::countAvailableCPUs());
}

/// The context of each model that the driver loads.
class ThreadedContext : public MLIRContext {
public:
  explicit ThreadedContext(const DialectRegistry &registry)
      : MLIRContext(registry, Threading::DISABLED) {
    stopThreads();
    setThreadPool(*pool);
    printOpOnDiagnostic(false);
  }

  /// They start again when there is work. Until then, the process may fork.
  void stopThreads() { pool.emplace(getThreadStrategy()); }

private:
  std::optional<llvm::DefaultThreadPool> pool;
};

} // namespace mlir::xlakit

#endif // XLAKIT_SUPPORT_THREADEDCONTEXT_H
