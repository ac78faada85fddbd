//===- ThreadsTest.cpp - Instances and workers side by side ---------------===//
//
// `XLAKIT_PRESET=thread scripts/test` runs these under ThreadSanitizer.
//
//===----------------------------------------------------------------------===//

#include "Threads.h"
#include "Runner.h"

#include <algorithm>
#include <fstream>
#include <latch>
#include <map>
#include <unistd.h>

static constexpr int64_t kMuchWork = int64_t{1} << 40;
static constexpr int32_t kManyCPUs = 64;
using xlart::getBegin;
using xlart::getEnd;
using xlart::abi::kWholeWork;

/// Calls `work` on four threads at once, each with its number from 1.
template <typename Work>
static void runTogether(Work work) {
  constexpr int kCount = 4;
  std::latch start(kCount);
  std::vector<std::jthread> threads;
  for (int number = 1; number <= kCount; ++number)
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      work(number);
    });
}

TEST(Threads, EachHasItsOwnArenaAndWorkers) {
  Runner shared("Static");
  runTogether([&](int number) {
    Runner runner(shared.model, number);
    Floats values = countFrom(static_cast<float>(number) / 4),
           reversed(values.rbegin(), values.rend());
    for (int run = 0; run < 20; ++run) {
      ASSERT_EQ(runner.run(0, values), XLAKIT_OK);
      ASSERT_EQ(runner.getOutput(), reversed);
    }
  });
}

TEST(Threads, EachHasItsOwnHeapLimitAndFailures) {
  Runner shared("Faulty");
  runTogether([&](int number) {
    Runner runner(shared.model, 2);
    xlakitInstanceSetMaxLoopIterations(runner.instance, number);
    auto most = static_cast<float>(number);
    for (int run = 0; run < 200; ++run) {
      ASSERT_EQ(runner.run(kNest, {most, most}), XLAKIT_OK);
      ASSERT_EQ(runner.getOutput(), Floats(number, most));
      ASSERT_EQ(runner.run(kNest, {most + 1, 0}), XLAKIT_LOOP_LIMIT);
      ASSERT_EQ(xlakitErrorMessage(),
                "the loop did not end within the limit of " +
                    std::to_string(number) + " iterations");
    }
  });
}

TEST(Threads, EachLoadsAndUnloadsOneFile) {
  runTogether([](int number) {
    for (int run = 0; run < 20; ++run) {
      Runner runner("Faulty", 1);
      auto divisor = static_cast<float>(number);
      ASSERT_EQ(runner.run(kDivide, {divisor}), XLAKIT_OK);
      ASSERT_EQ(runner.getOutput(), Floats({12 / divisor}));
    }
  });
}

// A model's own kernels are hidden from the sanitizer. This one is not, and
// reads what other threads wrote in the step before.
TEST(Threads, EachKernelSeesAllOfTheLast) {
  constexpr int64_t kSize = 64, kSteps = 500;
  struct Step {
    const int64_t *from;
    int64_t *to;
  };
  auto kernel = [](const void *arguments, int64_t range, int64_t, void *) {
    const Step &step = *static_cast<const Step *>(arguments);
    for (int64_t i = kSize * getBegin(range) / kWholeWork;
         i < kSize * getEnd(range) / kWholeWork; ++i)
      step.to[i] += step.from[kSize - 1 - i] + 1;
    // Gives the other threads a turn, even on one core.
    std::this_thread::yield();
  };
  xlart::Threads threads;
  ASSERT_TRUE(threads.start(3, kManyCPUs, /*scratchBytes=*/0));
  std::vector<int64_t> from(kSize), to(kSize);
  for (int64_t count = 0; count < kSteps; ++count) {
    Step step = {from.data(), to.data()};
    threads.run({kernel, &step}, kMuchWork, 0, 1 + count % 17);
    // Now and then, the workers have gone to sleep.
    if (count % 100 == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    from = std::exchange(to, std::vector<int64_t>(kSize));
  }
  EXPECT_EQ(from, std::vector<int64_t>(kSize, kSteps));
}

TEST(Threads, EachHasItsOwnScratch) {
  constexpr int64_t kWords = 1000;
  auto kernel = [](const void *arguments, int64_t part, int64_t,
                   void *scratch) {
    std::span words(static_cast<volatile int64_t *>(scratch), kWords);
    std::ranges::fill(words, part);
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (std::ranges::count(words, part) == kWords &&
        reinterpret_cast<uintptr_t>(scratch) % xlart::abi::kAlignment == 0)
      ++**static_cast<std::atomic<int> *const *>(arguments);
  };
  xlart::Threads threads;
  ASSERT_TRUE(threads.start(4, kManyCPUs, kWords * sizeof(int64_t)));
  std::atomic<int> sound = 0, *argument = &sound;
  for (int run = 0; run < 20; ++run)
    threads.run({kernel, static_cast<void *>(&argument)}, kMuchWork, 0, 8);
  EXPECT_EQ(sound, 20 * 8);
}

/// The first part that starts is stuck until all the others are done.
TEST(Threads, OthersMakeUpForOneThatIsStuck) {
  constexpr int64_t kThreads = 4;
  struct Counts {
    mutable std::atomic<int64_t> started, done;
  };
  auto kernel = [](const void *arguments, int64_t range, int64_t, void *) {
    const auto &counts = *static_cast<const Counts *>(arguments);
    int64_t own = getEnd(range) - getBegin(range);
    if (counts.started++ == 0)
      while (counts.done + own < kWholeWork)
        std::this_thread::yield();
    counts.done += own;
  };
  xlart::Threads threads;
  ASSERT_TRUE(threads.start(kThreads, kManyCPUs, /*scratchBytes=*/0));
  for (int run = 0; run < 20; ++run) {
    Counts counts;
    threads.run({kernel, &counts}, kMuchWork, 0, INT64_MAX);
    ASSERT_GT(counts.started, kThreads);
    ASSERT_EQ(counts.done, kWholeWork);
  }
}

/// Waits until all other threads sleep. Returns how often each has gone to.
static std::map<std::string, std::string> awaitSleep() {
  namespace fs = std::filesystem;
  for (std::map<std::string, std::string> last;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    std::map<std::string, std::string> sleeps;
    int awake = 0;
    for (const fs::path &task : fs::directory_iterator("/proc/self/task")) {
      std::ifstream status(task / "status");
      for (std::string line; std::getline(status, line);) {
        awake += line.starts_with("State:") && !line.ends_with("(sleeping)");
        if (line.starts_with("voluntary") &&
            task.filename() != std::to_string(gettid()))
          sleeps[task.filename()] = line;
      }
    }
    if (awake == 1 && sleeps == last)
      return sleeps;
    last = sleeps;
  }
}

/// Returns the least work that is worth `count` of `threads`.
static int64_t findFlops(int64_t threads, int64_t count) {
  int64_t flops = 0;
  while (xlart::chooseSplit(threads, flops, 0, INT64_MAX).threads < count)
    flops += 1000;
  return flops;
}

TEST(Threads, SleepWhenIdleAndWakeOnlyForTheirShare) {
  // A sanitizer starts a thread of its own along with the first other one.
  std::thread([] {}).join();
  auto strangers = awaitSleep();
  xlart::Threads threads;
  ASSERT_TRUE(threads.start(16, kManyCPUs, /*scratchBytes=*/0));
  for (int64_t count : {1, 3, 16}) {
    auto before = awaitSleep();
    threads.run({[](const void *, int64_t, int64_t, void *) {}, nullptr},
                findFlops(16, count), 0, INT64_MAX);
    int64_t woken = 0;
    for (const auto &[thread, sleeps] : awaitSleep())
      woken += !strangers.contains(thread) && before[thread] != sleeps;
    EXPECT_EQ(woken, count - 1);
  }
}

TEST(Threads, NoMoreStartThanThereAreCPUs) {
  std::thread([] {}).join();
  size_t strangers = awaitSleep().size();
  xlart::Threads threads;
  ASSERT_TRUE(threads.start(1024, /*cpus=*/2, /*scratchBytes=*/0));
  EXPECT_EQ(awaitSleep().size(), strangers + 1);
}

TEST(Threads, AStoredKernelGetsEachOfItsEqualParts) {
  xlart::Threads threads;
  ASSERT_TRUE(threads.start(3, kManyCPUs, /*scratchBytes=*/0));
  auto kernel = [](const void *arguments, int64_t part, int64_t parts, void *) {
    for (int64_t i = 60 * part / parts; i < 60 * (part + 1) / parts; ++i)
      ++(*static_cast<int *const *>(arguments))[i];
  };
  for (int64_t flops : {int64_t{0}, findFlops(3, 3), kMuchWork}) {
    std::vector<int> visits(60);
    int *data = visits.data();
    threads.run({kernel, static_cast<void *>(&data),
                 xlart::Threads::Protocol::EqualParts},
                flops, 0, INT64_MAX);
    EXPECT_EQ(visits, std::vector<int>(60, 1));
  }
}
