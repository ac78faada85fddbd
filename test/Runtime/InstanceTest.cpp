//===- InstanceTest.cpp - Running a model ---------------------------------===//

#include "Runner.h"

#include <atomic>
#include <thread>

static Floats reversed(const Floats &values) {
  return {values.rbegin(), values.rend()};
}

TEST(Instance, OutputsTakeTheirShapeAtRunTime) {
  Runner runner("Dynamic");
  ASSERT_EQ(runner.run(kGrow, {1, 2, 3}), XLAKIT_OK);
  EXPECT_EQ(runner.output.type, XLAKIT_FLOAT32);
  EXPECT_EQ(runner.output.rank, 1);
  EXPECT_EQ(runner.getOutput(), Floats({3, 2, 1, 1, 2, 3}));
  ASSERT_EQ(runner.run(kGrow, {}), XLAKIT_OK);
  EXPECT_EQ(runner.output.dims[0], 0);
}

TEST(Instance, StaticOutputCanBeTheNextInput) {
  Runner runner("Static");
  ASSERT_EQ(runner.run(0, countFrom(0)), XLAKIT_OK);
  EXPECT_EQ(runner.getOutput(), reversed(countFrom(0)));
  ASSERT_EQ(runner.runTensor(0, runner.output), XLAKIT_OK);
  EXPECT_EQ(runner.getOutput(), countFrom(0));
}

TEST(Instance, DynamicOutputCanBeTheNextInput) {
  Runner runner("Dynamic");
  ASSERT_EQ(runner.run(kLookup, {1, 2, 0}), XLAKIT_OK);
  // The same array holds the input and the output.
  ASSERT_EQ(xlakitInstanceRun(runner.instance, kGrow, &runner.output, 1,
                              &runner.output, 1),
            XLAKIT_OK);
  EXPECT_EQ(runner.getOutput(), Floats({1, 0, 2, 2, 0, 1}));
}

TEST(Instance, WorksAfterAFailure) {
  Runner runner("Dynamic");
  EXPECT_EQ(runner.run(kLookup, {0, 2}), XLAKIT_NODE_FAILED);
  EXPECT_STREQ(xlakitErrorNode(), "pick");
  EXPECT_STREQ(xlakitErrorMessage(), "an index is outside the input");
  ASSERT_EQ(runner.run(kLookup, {1, 0}), XLAKIT_OK);
  EXPECT_EQ(runner.getOutput(), Floats({0, 1}));
}

TEST(Instance, CancelEndsAnEndlessLoop) {
  Runner runner("Dynamic");
  std::atomic<int> kernels = 0;
  xlakitInstanceSetProfiler(
      runner.instance,
      [](void *count, const XlakitEvent *) {
        ++*static_cast<std::atomic<int> *>(count);
      },
      &kernels);
  std::jthread canceller([&](const std::stop_token &stop) {
    while (kernels < 100 && !stop.stop_requested())
      std::this_thread::yield();
    xlakitInstanceCancel(runner.instance);
  });
  EXPECT_EQ(runner.run(kSpin, {1}), XLAKIT_CANCELLED);
  EXPECT_STREQ(xlakitErrorNode(), "loop");
  ASSERT_EQ(runner.run(kSpin, {-1}), XLAKIT_OK);
  EXPECT_EQ(runner.getOutput(), Floats({-1}));
}

TEST(Instance, LimitIsForEachEntryOfEachLoop) {
  Runner runner("Faulty");
  xlakitInstanceSetMaxLoopIterations(runner.instance, 3);
  EXPECT_EQ(runner.run(kNest, {4, 3}), XLAKIT_LOOP_LIMIT);
  EXPECT_STREQ(xlakitErrorNode(), "outer");
  EXPECT_EQ(runner.run(kNest, {3, 4}), XLAKIT_LOOP_LIMIT);
  EXPECT_STREQ(xlakitErrorNode(), "inner");
  ASSERT_EQ(runner.run(kNest, {3, 3}), XLAKIT_OK);
  EXPECT_EQ(runner.getOutput(), Floats({3, 3, 3}));

  xlakitInstanceSetMaxLoopIterations(runner.instance, 0);
  ASSERT_EQ(runner.run(kNest, {4, 5}), XLAKIT_OK);
  EXPECT_EQ(runner.getOutput(), Floats({5, 5, 5, 5}));
}

TEST(Instance, EarlyCancelEndsOneRun) {
  Runner runner("Dynamic");
  xlakitInstanceCancel(runner.instance);
  EXPECT_EQ(runner.run(kGrow, {1}), XLAKIT_CANCELLED);
  EXPECT_EQ(runner.run(kGrow, {1}), XLAKIT_OK);
}

TEST(Instance, RefusesBadInputs) {
  Runner runner("Static");
  Floats values = countFrom(0);
  const char *data = reinterpret_cast<const char *>(values.data());
  const int64_t dims[] = {kStaticSize, 1};
  for (XlakitTensor input : {XlakitTensor{data, dims, 2, XLAKIT_FLOAT32},
                             {data, dims, 1, XLAKIT_INT32},
                             {data, dims, 1, 99},
                             {data, dims, -1, XLAKIT_FLOAT32},
                             {data + 1, dims, 1, XLAKIT_FLOAT32},
                             {nullptr, dims, 1, XLAKIT_FLOAT32}}) {
    EXPECT_EQ(runner.runTensor(0, input), XLAKIT_INVALID_ARGUMENT);
    EXPECT_STREQ(xlakitErrorNode(), "x");
  }
  EXPECT_EQ(runner.run(0, {1, 2}), XLAKIT_INVALID_ARGUMENT);
  EXPECT_STREQ(xlakitErrorMessage(),
               "the input must be float32[100000], but is float32[2]");
  EXPECT_EQ(runner.run(0, values), XLAKIT_OK);
}

TEST(Instance, RefusesImpossibleSizes) {
  Runner runner("Dynamic");
  float value = 0;
  for (int64_t size : {int64_t{-1}, INT64_MAX})
    EXPECT_EQ(runner.runTensor(kGrow, {&value, &size, 1, XLAKIT_FLOAT32}),
              XLAKIT_INVALID_ARGUMENT);
}

TEST(Instance, RefusesBadCalls) {
  Runner runner("Dynamic");
  EXPECT_EQ(runner.run(-1, {1}), XLAKIT_INVALID_ARGUMENT);
  EXPECT_EQ(runner.run(3, {1}), XLAKIT_INVALID_ARGUMENT);
  EXPECT_EQ(
      xlakitInstanceRun(runner.instance, 0, nullptr, 0, &runner.output, 1),
      XLAKIT_INVALID_ARGUMENT);
  XlakitInstance *other = runner.instance;
  EXPECT_EQ(xlakitInstanceCreate(runner.model, -1, &other),
            XLAKIT_INVALID_ARGUMENT);
  EXPECT_EQ(other, nullptr);
}

TEST(Instance, EachThreadHasItsOwnError) {
  Runner runner("Dynamic");
  ASSERT_EQ(runner.run(kLookup, {9}), XLAKIT_NODE_FAILED);
  std::thread([&] {
    EXPECT_EQ(runner.run(-1, {}), XLAKIT_INVALID_ARGUMENT);
  }).join();
  EXPECT_STREQ(xlakitErrorNode(), "pick");
}

TEST(Instance, ProfilerNamesEachKernel) {
  using Names = std::vector<std::string>;
  Runner runner("Static");
  Names nodes;
  xlakitInstanceSetProfiler(
      runner.instance,
      [](void *names, const XlakitEvent *event) {
        static_cast<Names *>(names)->emplace_back(event->node);
      },
      &nodes);
  ASSERT_EQ(runner.run(0, countFrom(0)), XLAKIT_OK);
  xlakitInstanceSetProfiler(runner.instance, nullptr, nullptr);
  ASSERT_EQ(runner.run(0, countFrom(0)), XLAKIT_OK);
  EXPECT_EQ(nodes, Names({"flip"}));
}
