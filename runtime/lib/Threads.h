//===- Threads.h - Shares kernels out among threads -------------*- C++ -*-===//

#ifndef XLAKIT_RUNTIME_LIB_THREADS_H
#define XLAKIT_RUNTIME_LIB_THREADS_H

#include "Heap.h"
#include "ModuleABI.h"
#include "Shares.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace xlart {

/// Each thread is dealt the same share of every kernel, so it mostly reads what
/// it wrote. One that is done takes what the others have not begun. So the
/// caller never waits for a thread to wake up, or to get a core.
///
/// The caller writes one cache line to start a kernel, whatever the number of
/// threads, and they have no counter in common.
class Threads {
public:
  /// Whether a kernel came through `abi::Context::share`, or `dispatch`.
  enum class Protocol { Ranges, EqualParts };
  struct Job {
    abi::Kernel kernel;
    const void *arguments;
    Protocol protocol = Protocol::Ranges;
  };

  ~Threads();

  /// `threads` includes the caller. Kernels order their work for so many, but
  /// no more than `cpus` are started, since others would only hold those up.
  /// Returns false if they can't be made, or their scratch memory, and may then
  /// be called again.
  bool start(int32_t threads, int32_t cpus, int64_t scratchBytes);
  int32_t size() const { return wanted; }
  /// As `abi::Context::share`.
  void run(const Job &job, int64_t flops, int64_t bytes, int64_t maxParts);

private:
  /// Some CPUs fetch cache lines in pairs.
  static constexpr size_t kApart = 128;

  /// A kernel's serial number, and its `Split`.
  struct alignas(8) Call {
    uint64_t number : 48, threads : 12, parts : 4;
  };
  /// How many parts of a share were taken from its front and from its back. If
  /// `call` is an earlier one, that is none.
  struct alignas(8) Taken {
    uint64_t call : 48, front : 8, back : 8;
  };
  struct Member {
    alignas(kApart) std::atomic<Taken> taken;
    /// The parts of its shares that were ever finished, by any thread.
    std::atomic<uint32_t> finished;
    /// Of the parts that it ran. The caller takes this between calls.
    alignas(kApart) Shares::Record record;
    /// The parts that it was ever dealt. Only the caller uses this.
    alignas(kApart) uint32_t dealt = 0;

    alignas(kApart) std::atomic<bool> isAsleep;
    std::mutex mutex;
    std::condition_variable wakeUp;
    AlignedMemory scratch;
  };

  void runPart(Split split, uint32_t share, uint32_t part, uint32_t thread);
  void runShare(Call call, uint32_t share, uint32_t thread);
  void runShares(Call call, uint32_t thread);
  template <typename Predicate>
  void wait(uint32_t thread, Predicate isReady);
  void wake(uint32_t thread);
  void serve(uint32_t thread);
  void adaptShares();

  int32_t wanted = 0;
  /// The caller, and then the workers.
  std::vector<Member> members;
  std::vector<std::thread> workers;
  Shares shares;
  std::vector<Shares::Record> records;
  std::atomic<bool> isStopping = false;

  alignas(kApart) std::atomic<Call> latest;
  /// Only who has taken a part may read these.
  Job latestJob = {};
  bool isTimed = false;
};

} // namespace xlart

#endif // XLAKIT_RUNTIME_LIB_THREADS_H
