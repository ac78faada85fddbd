//===- Threads.cpp - Shares kernels out among threads ---------------------===//

#include "Threads.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

using namespace xlart;
using Clock = std::chrono::steady_clock;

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
  if (members.empty()) {
    records.resize(std::min(threads, cpus));
    shares = Shares(records.size());
    members = std::vector<Member>(records.size());
  }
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

void Threads::runPart(Split split, uint32_t share, uint32_t part,
                      uint32_t thread) {
  Member &self = members[thread];
  auto [kernel, arguments, protocol] = latestJob;
  if (protocol == Protocol::EqualParts)
    return kernel(arguments, share * split.parts + part,
                  split.threads * split.parts, self.scratch.get());
  int64_t range = shares.getRange(split, share, part);
  Clock::time_point start = isTimed ? Clock::now() : Clock::time_point();
  kernel(arguments, range,
         split.threads == members.size() ? wanted : split.threads,
         self.scratch.get());
  if (!isTimed)
    return;
  self.record.seconds +=
      std::chrono::duration<double>(Clock::now() - start).count();
  self.record.work += getEnd(range) - getBegin(range);
}

/// The owner takes parts from the front, and others from the back. Once a call
/// is over, each of its shares shows that, so a late thread takes nothing.
void Threads::runShare(Call call, uint32_t share, uint32_t thread) {
  Member &owner = members[share];
  Split split{static_cast<uint32_t>(call.threads),
              static_cast<uint32_t>(call.parts)};
  for (Taken seen = owner.taken; seen.call <= call.number;) {
    Taken next = seen.call == call.number ? seen : Taken{call.number, 0, 0};
    if (next.front + next.back == split.parts)
      return;
    uint32_t part = share == thread ? next.front++ : split.parts - ++next.back;
    if (!owner.taken.compare_exchange_weak(seen, next))
      continue;
    runPart(split, share, part, thread);
    ++owner.finished;
    wake(0);
    seen = next;
  }
}

void Threads::runShares(Call call, uint32_t thread) {
  for (uint32_t share = thread; share < call.threads; ++share)
    runShare(call, share, thread);
  for (uint32_t share = 0; share < thread; ++share)
    runShare(call, share, thread);
}

void Threads::serve(uint32_t thread) {
  uint64_t served = 0;
  Call call{};
  auto isCalled = [&] {
    call = latest;
    return call.number != served && thread < call.threads;
  };
  while (!isStopping) {
    wait(thread, [&] { return isCalled() || isStopping; });
    if (!isCalled())
      continue;
    served = call.number;
    runShares(call, thread);
  }
}

void Threads::adaptShares() {
  constexpr double kSecondsBetween = 0.001;
  if (members[0].record.seconds < kSecondsBetween)
    return;
  for (size_t i = 0; i < members.size(); ++i)
    records[i] = std::exchange(members[i].record, {});
  shares.adapt(records);
}

void Threads::run(const Job &job, int64_t flops, int64_t bytes,
                  int64_t maxParts) {
  Split split = chooseSplit(std::ssize(members), flops, bytes, maxParts);
  if (split.threads == 1)
    return job.kernel(job.arguments,
                      job.protocol == Protocol::Ranges
                          ? abi::makeRange(0, abi::kWholeWork)
                          : 0,
                      1, members[0].scratch.get());
  // Many equal parts would repeat many rows of a chain.
  if (job.protocol == Protocol::EqualParts)
    split.parts = std::min(split.parts, 2U);
  latestJob = job;
  // A small kernel's time says more about the caches than about the cores.
  constexpr int64_t kMinTimedFlops = 1 << 18;
  isTimed = split.threads == members.size() &&
            flops / split.threads >= kMinTimedFlops;
  Call call{latest.load().number + uint64_t{1}, split.threads, split.parts};
  latest = call;
  for (uint32_t thread = 1; thread < split.threads; ++thread)
    wake(thread);
  runShares(call, 0);
  for (Member &owner : std::span(members).first(split.threads)) {
    owner.dealt += split.parts;
    auto isDone = [&] { return owner.finished == owner.dealt; };
    while (!isDone())
      wait(0, isDone);
  }
  adaptShares();
}
