//===- AllocationTest.cpp - Runs that allocate nothing --------------------===//

#include "Runner.h"

#include <atomic>
#include <dlfcn.h>

static std::atomic<int> allocations = 0;

// The runtime allocates through these two, and this program's come first.

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int posix_memalign(void **memory, size_t alignment,
                              size_t bytes) noexcept {
  ++allocations;
  return reinterpret_cast<decltype(&posix_memalign)>(
      dlsym(RTLD_NEXT, "posix_memalign"))(memory, alignment, bytes);
}

void *operator new(size_t bytes) {
  ++allocations;
  if (void *memory = std::malloc(bytes))
    return memory;
  throw std::bad_alloc();
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

static int countAllocations(Runner &runner, const Floats &input) {
  int before = allocations;
  XlakitStatus status = runner.run(0, input);
  int count = allocations - before;
  EXPECT_EQ(status, XLAKIT_OK);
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
