//===- Threads.cpp - Shares kernels out among threads ---------------------===//

#include "Threads.h"

#include <algorithm>

using namespace xlart;

bool Threads::start(int64_t threads) {
  count = threads;
  pool.reset(pthreadpool_create(count));
  return pool != nullptr;
}

/// Returns how many parts a kernel is worth, from a rough estimate of its time.
static int64_t countParts(int64_t threads, int64_t flops, int64_t bytes) {
  constexpr int64_t kFlopsPerNanosecond = 64, kBytesPerNanosecond = 32;
  constexpr int64_t kMinPartNanoseconds = 4000;
  // Several parts a thread let the others make up for a slow one.
  constexpr int64_t kMaxPartsPerThread = 4;
  int64_t worth = (flops / kFlopsPerNanosecond + bytes / kBytesPerNanosecond) /
                  kMinPartNanoseconds;
  if (threads == 1 || worth < threads)
    return std::clamp<int64_t>(worth, 1, threads);
  return threads *
         std::clamp<int64_t>(worth / threads / 8, 1, kMaxPartsPerThread);
}

void Threads::run(abi::Kernel kernel, const void *arguments, int64_t flops,
                  int64_t bytes, int64_t maxParts) {
  struct Job {
    abi::Kernel kernel;
    const void *arguments;
    int64_t parts;
  } job{kernel, arguments, std::min(countParts(count, flops, bytes), maxParts)};
  auto runPart = [](void *opaque, size_t part) {
    const Job &job = *static_cast<Job *>(opaque);
    job.kernel(job.arguments, static_cast<int64_t>(part), job.parts);
  };
  if (job.parts == 1)
    runPart(&job, 0);
  else
    pthreadpool_parallelize_1d(pool.get(), runPart, &job, job.parts, 0);
}
