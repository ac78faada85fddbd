//===- AllocationTest.cpp - What runs allocate, and running out -----------===//

#include "Runner.h"

#include <atomic>
#include <set>

static std::atomic<int> allocations = 0, liveObjects = 0;
/// The allocations from the first of these numbers up to the second fail.
static std::atomic<int> firstRefused = 0, firstGranted = 0;

static bool isGranted() {
  int number = allocations++;
  return number < firstRefused || number >= firstGranted;
}

// The runtime allocates through these two, and this program's come first.

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int posix_memalign(void **memory, size_t alignment,
                              size_t bytes) noexcept {
  *memory =
      isGranted()
          ? std::aligned_alloc(alignment, (bytes + alignment - 1) & -alignment)
          : nullptr;
  return *memory ? 0 : ENOMEM;
}

void *operator new(size_t bytes) {
  void *memory = isGranted() ? std::malloc(bytes) : nullptr;
  if (!memory)
    throw std::bad_alloc();
  ++liveObjects;
  return memory;
}
void operator delete(void *memory) noexcept {
  liveObjects -= memory != nullptr;
  std::free(memory);
}
void operator delete(void *memory, size_t) noexcept { operator delete(memory); }

/// Calls `work` with `count` allocations failing, after `granted` that don't.
template <typename Work>
static XlakitStatus starve(int granted, int count, Work work) {
  firstRefused = allocations + granted;
  firstGranted = firstRefused + count;
  XlakitStatus status = work();
  firstGranted = 0;
  return status;
}
constexpr int kAll = 1 << 20;

static int countAllocations(Runner &runner, const Floats &input,
                            int32_t signature = 0,
                            XlakitStatus expected = XLAKIT_OK) {
  int before = allocations;
  XlakitStatus status = runner.run(signature, input);
  int count = allocations - before;
  EXPECT_EQ(status, expected);
  return count;
}

TEST(Allocation, NoneWithStaticShapes) {
  Runner runner("Static");
  EXPECT_EQ(countAllocations(runner, countFrom(0)), 0);
  EXPECT_EQ(countAllocations(runner, countFrom(1)), 0);
}

TEST(Allocation, NoneWhenDynamicShapesRepeat) {
  Runner runner("Dynamic");
  EXPECT_GT(countAllocations(runner, {1}), 0);
  EXPECT_GT(countAllocations(runner, countFrom(0)), 0);
  EXPECT_EQ(countAllocations(runner, countFrom(1)), 0);
}

TEST(Allocation, FailuresNameTheNodeAndKeepNothing) {
  struct Case {
    int32_t signature;
    Floats bad, good, result;
    XlakitStatus status;
    const char *node;
  };
  const Case cases[] = {
      {kDivide, {3, 0}, {3, 4}, {4, 3}, XLAKIT_NODE_FAILED, "quotient"},
      {kSubtract, {1, 2, 3}, {1, 2}, {9, 18}, XLAKIT_NODE_FAILED, "sum"},
      {kRepeat, {1e17}, {2}, {2, 2}, XLAKIT_OUT_OF_MEMORY, "copies"},
      {kNest, {99, 1}, {2, 1}, {1, 1}, XLAKIT_LOOP_LIMIT, "outer"}};
  for (const Case &each : cases) {
    Runner runner("Faulty");
    xlakitInstanceSetMaxLoopIterations(runner.instance, 20);
    EXPECT_EQ(runner.run(each.signature, each.bad), each.status);
    EXPECT_STREQ(xlakitErrorNode(), each.node);
    // What one failure left behind serves the next.
    for (int run = 0; run < 10; ++run)
      EXPECT_EQ(countAllocations(runner, each.bad, each.signature, each.status),
                0);
    ASSERT_EQ(runner.run(each.signature, each.good), XLAKIT_OK);
    EXPECT_EQ(runner.getOutput(), each.result);
  }
}

TEST(Allocation, EachOfARunMayFail) {
  const Floats input = {9, 2};
  std::set<std::string> nodes;
  for (int granted = 0;; ++granted) {
    Runner runner("Faulty");
    XlakitStatus status =
        starve(granted, kAll, [&] { return runner.run(kNest, input); });
    if (status == XLAKIT_OK)
      break;
    ASSERT_EQ(status, XLAKIT_OUT_OF_MEMORY);
    nodes.insert(xlakitErrorNode());
    ASSERT_EQ(runner.run(kNest, input), XLAKIT_OK);
    ASSERT_EQ(runner.getOutput(), Floats(9, 2));
  }
  EXPECT_TRUE(nodes.contains("list") && nodes.contains("append"));
  EXPECT_FALSE(nodes.contains(""));
}

TEST(Allocation, SpareBlocksMakeRoom) {
  Runner runner("Faulty");
  const Floats larger = {1000};
  ASSERT_EQ(runner.run(kRepeat, {100}), XLAKIT_OK);
  ASSERT_EQ(starve(0, 1, [&] { return runner.run(kRepeat, larger); }),
            XLAKIT_OK);
  EXPECT_EQ(runner.getOutput(), Floats(1000, 1000));
  // The smaller block was given up for it.
  EXPECT_GT(countAllocations(runner, {100}, kRepeat), 0);
}

TEST(Allocation, EachOfLoadingMayFail) {
  const std::string path = getModelPath("Faulty");
  auto loadAndDestroy = [&] {
    XlakitModel *model = nullptr;
    XlakitInstance *instance = nullptr;
    XlakitStatus status = xlakitModelLoad(path.c_str(), &model);
    if (status == XLAKIT_OK)
      status = xlakitInstanceCreate(model, 3, &instance);
    xlakitInstanceDestroy(instance);
    xlakitModelDestroy(model);
    return status;
  };
  int failures = 0;
  for (int before = liveObjects;; ++failures) {
    XlakitStatus status = starve(failures, kAll, loadAndDestroy);
    ASSERT_EQ(liveObjects, before);
    if (status == XLAKIT_OK)
      break;
    ASSERT_EQ(status, XLAKIT_OUT_OF_MEMORY);
  }
  EXPECT_GT(failures, 0);
}
