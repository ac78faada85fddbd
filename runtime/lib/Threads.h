//===- Threads.h - Shares kernels out among threads -------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_THREADS_H
#define XLAKIT_RUNTIME_LIB_THREADS_H

#include "Heap.h"
#include "ModuleABI.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace xlart {

/// Returns how many parts a kernel is worth, from a rough estimate of its time.
/// If they are fewer than `threads`, the other threads are left alone.
int64_t countParts(int64_t threads, int64_t flops, int64_t bytes,
                   int64_t maxParts);

/// Each thread is dealt the same share of every kernel, so it mostly reads what
/// it wrote. One that is done takes what the others have not begun. So the
/// caller never waits for a thread to wake up, or to get a core.
///
/// The caller writes one cache line to start a kernel, whatever the number of
/// threads, and they have no counter in common.
class Threads {
public:
  ~Threads();

  /// `threads` includes the caller. Kernels are split for so many, but no more
  /// than `cpus` are started, since others would only hold those up. Returns
  /// false if they can't be made, or their scratch memory, and may then be
  /// called again.
  bool start(int32_t threads, int32_t cpus, int64_t scratchBytes);
  int32_t size() const { return wanted; }
  /// As `abi::Context::dispatch`.
  void run(abi::Kernel kernel, const void *arguments, int64_t flops,
           int64_t bytes, int64_t maxParts);

private:
  /// Some CPUs fetch cache lines in pairs.
  static constexpr size_t kApart = 128;

  struct alignas(8) Call {
    uint64_t number : 48, parts : 16;
  };
  /// How many parts of a share were taken from its front and from its back. If
  /// `call` is an earlier one, that is none.
  struct alignas(8) Taken {
    uint64_t call : 48, front : 8, back : 8;
  };
  static constexpr int64_t kMaxPartsInShare = UINT8_MAX;
  struct Member {
    alignas(kApart) std::atomic<Taken> taken;
    /// The parts of its shares that were ever finished, by any thread.
    std::atomic<uint32_t> finished;
    /// Those that it was ever dealt. Only the caller uses this.
    alignas(kApart) uint32_t dealt = 0;

    alignas(kApart) std::atomic<bool> isAsleep;
    std::mutex mutex;
    std::condition_variable wakeUp;
    AlignedMemory scratch;
  };

  uint32_t countShares(Call call) const;
  uint32_t getFirstPart(Call call, uint32_t share) const;
  void runShare(Call call, uint32_t share, uint32_t thread);
  void runShares(Call call, uint32_t thread);
  template <typename Predicate>
  void wait(uint32_t thread, Predicate isReady);
  void wake(uint32_t thread);
  void serve(uint32_t thread);

  int32_t wanted = 0;
  /// The caller, and then the workers.
  std::vector<Member> members;
  std::vector<std::thread> workers;
  std::atomic<bool> isStopping = false;

  alignas(kApart) std::atomic<Call> latest;
  /// Only who has taken a part may read these.
  abi::Kernel latestKernel = nullptr;
  const void *latestArguments = nullptr;
};

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_THREADS_H
