//===- Threads.cpp - Shares kernels out among threads ---------------------===//

#include "Threads.h"

#include <algorithm>
#include <chrono>
#include <system_error>

using namespace xlart;

//===----------------------------------------------------------------------===//
// Waiting
//===----------------------------------------------------------------------===//

/// Returns false if `isReady` did not come true within some microseconds.
template <typename Predicate>
static bool spin(Predicate isReady) {
  constexpr int kTries = 1024;
  for (int i = 0; i < kTries; ++i) {
    if (isReady())
      return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
  }
  return false;
}

/// Spins, and then sleeps until `isReady` or the next `wake`.
template <typename Predicate>
void Threads::wait(uint32_t thread, Predicate isReady) {
  using Clock = std::chrono::steady_clock;
  // If the caller waits long, a worker has lost its core, and can have this
  // one.
  constexpr std::chrono::microseconds kCallerSpins(100), kWorkerSpins(2000);
  if (spin(isReady))
    return;
  for (auto end = Clock::now() + (thread == 0 ? kCallerSpins : kWorkerSpins);
       Clock::now() < end;) {
    // With no part in hand, this is the best time for another to have the core.
    if (thread != 0)
      std::this_thread::yield();
    if (spin(isReady))
      return;
  }
  Member &self = members[thread];
  std::unique_lock lock(self.mutex);
  self.isAsleep = true;
  if (!isReady())
    self.wakeUp.wait(lock, [&] { return !self.isAsleep; });
  self.isAsleep = false;
}

void Threads::wake(uint32_t thread) {
  Member &member = members[thread];
  if (!member.isAsleep)
    return;
  {
    // A thread holds the lock until it really sleeps.
    std::scoped_lock lock(member.mutex);
    member.isAsleep = false;
  }
  member.wakeUp.notify_one();
}

//===----------------------------------------------------------------------===//
// Lifetime
//===----------------------------------------------------------------------===//

bool Threads::start(int32_t threads, int32_t cpus, int64_t scratchBytes) try {
  wanted = threads;
  if (members.empty())
    members = std::vector<Member>(std::min(threads, cpus));
  for (Member &member : members) {
    if (!member.scratch)
      member.scratch = allocateAligned(scratchBytes);
    if (!member.scratch)
      return false;
  }
  while (workers.size() + 1 < members.size())
    workers.emplace_back(&Threads::serve, this, workers.size() + 1);
  return true;
} catch (const std::system_error &) {
  return false;
}

Threads::~Threads() {
  isStopping = true;
  for (uint32_t thread = 1; thread < members.size(); ++thread)
    wake(thread);
  for (std::thread &worker : workers)
    worker.join();
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

int64_t xlart::countParts(int64_t threads, int64_t flops, int64_t bytes,
                          int64_t maxParts) {
  constexpr int64_t kFlopsPerNanosecond = 64, kBytesPerNanosecond = 32;
  constexpr int64_t kMinPartNanoseconds = 1000;
  // A second part lets the others make up for a slow thread.
  constexpr int64_t kMinWorthOfTwoParts = 64;
  int64_t worth = (flops / kFlopsPerNanosecond + bytes / kBytesPerNanosecond) /
                  kMinPartNanoseconds;
  if (threads == 1 || maxParts == 1)
    return 1;
  if (worth / threads >= kMinWorthOfTwoParts && 2 * threads <= maxParts)
    return 2 * threads;
  return std::clamp<int64_t>(worth, 1, threads);
}

uint32_t Threads::countShares(Call call) const {
  return std::min<uint32_t>(members.size(), call.parts);
}

uint32_t Threads::getFirstPart(Call call, uint32_t share) const {
  return static_cast<uint32_t>(call.parts) * share / countShares(call);
}

/// The owner takes parts from the front, and others from the back. Once a call
/// is over, each of its shares shows that, so a late thread takes nothing.
void Threads::runShare(Call call, uint32_t share, uint32_t thread) {
  Member &owner = members[share];
  uint32_t begin = getFirstPart(call, share),
           end = getFirstPart(call, share + 1);
  for (Taken seen = owner.taken; seen.call <= call.number;) {
    Taken next = seen.call == call.number ? seen : Taken{call.number, 0, 0};
    if (begin + next.front + next.back == end)
      return;
    uint32_t part = share == thread ? begin + next.front++ : end - ++next.back;
    if (!owner.taken.compare_exchange_weak(seen, next))
      continue;
    latestKernel(latestArguments, part, call.parts,
                 members[thread].scratch.get());
    ++owner.finished;
    wake(0);
    seen = next;
  }
}

void Threads::runShares(Call call, uint32_t thread) {
  for (uint32_t share = thread; share < countShares(call); ++share)
    runShare(call, share, thread);
  for (uint32_t share = 0; share < thread; ++share)
    runShare(call, share, thread);
}

void Threads::serve(uint32_t thread) {
  uint64_t served = 0;
  Call call{};
  auto isCalled = [&] {
    call = latest;
    return call.number != served && thread < call.parts;
  };
  while (!isStopping) {
    wait(thread, [&] { return isCalled() || isStopping; });
    if (!isCalled())
      continue;
    served = call.number;
    runShares(call, thread);
  }
}

void Threads::run(abi::Kernel kernel, const void *arguments, int64_t flops,
                  int64_t bytes, int64_t maxParts) {
  int64_t parts = std::min(countParts(wanted, flops, bytes, maxParts),
                           kMaxPartsInShare * std::ssize(members));
  if (parts == 1)
    return kernel(arguments, 0, 1, members[0].scratch.get());
  latestKernel = kernel;
  latestArguments = arguments;
  Call call{latest.load().number + uint64_t{1}, static_cast<uint16_t>(parts)};
  latest = call;
  for (uint32_t thread = 1; thread < countShares(call); ++thread)
    wake(thread);
  runShares(call, 0);
  for (uint32_t share = 0; share < countShares(call); ++share) {
    Member &owner = members[share];
    owner.dealt += getFirstPart(call, share + 1) - getFirstPart(call, share);
    auto isDone = [&] { return owner.finished == owner.dealt; };
    while (!isDone())
      wait(0, isDone);
  }
}
