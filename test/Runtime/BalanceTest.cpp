//===- BalanceTest.cpp - How compiled kernels share out their work --------===//
//
// The parts run one after another here, and each is measured by the words that
// it changes. So this needs neither many cores nor a clock.
//
//===----------------------------------------------------------------------===//

#include "Instance.h"
#include "Runner.h"

#include <algorithm>
#include <cstring>
#include <random>

namespace {
/// Stands in for an instance's threads.
struct Meter {
  /// Returns how many words of `memory` have changed since the last call.
  int64_t countChanges() {
    constexpr size_t kStep = 256;
    int64_t count = 0;
    for (auto &[words, copy] : memory) {
      copy.resize(words.size());
      for (size_t at = 0; at < words.size(); at += kStep) {
        size_t size = std::min(kStep, words.size() - at);
        if (std::memcmp(&words[at], &copy[at], size * sizeof(float)) != 0)
          for (size_t i = at; i < at + size; ++i)
            count += std::exchange(copy[i], words[i]) != words[i];
      }
    }
    return count;
  }

  void run(const char *kind, xlart::abi::Kernel kernel, const void *arguments,
           xlart::Split split) {
    std::vector<int64_t> shares(split.threads);
    for (uint32_t thread = 0; thread < split.threads; ++thread) {
      for (uint32_t part = 0; part < split.parts; ++part)
        kernel(arguments, xlart::Shares(threads).getRange(split, thread, part),
               split.threads, scratch.get());
      shares[thread] = countChanges();
    }
    if (split.threads < threads)
      return;
    ++sharedKernels;
    int64_t total = std::accumulate(shares.begin(), shares.end(), int64_t{0});
    EXPECT_GT(std::ranges::min(shares), 0) << kind;
    // No thread has over a quarter more than its due.
    EXPECT_LE(std::ranges::max(shares) * threads * 4, total * 5) << kind;
  }

  int64_t threads;
  xlart::AlignedMemory scratch;
  std::vector<std::pair<std::span<float>, Floats>> memory = {};
  int64_t sharedKernels = 0;
};
} // namespace

static Meter *meter;

static int32_t measure(xlart::abi::Context *, const xlart::abi::Site *site,
                       xlart::abi::Kernel kernel, const void *arguments,
                       int64_t flops, int64_t bytes, int64_t maxParts) {
  meter->run(site->text, kernel, arguments,
             xlart::chooseSplit(meter->threads, flops, bytes, maxParts));
  return 0;
}

static Floats makeValues(const XlakitPort &port) {
  Floats values(std::accumulate(port.dims, port.dims + port.rank, int64_t{1},
                                std::multiplies()));
  std::minstd_rand random(values.size());
  for (float &value : values)
    value = std::uniform_real_distribution<float>(1, 2)(random);
  return values;
}

using Balance = testing::TestWithParam<int64_t>;
INSTANTIATE_TEST_SUITE_P(Threads, Balance, testing::Values(4, 8, 16));

TEST_P(Balance, EachLayerKeepsAllThreadsEquallyBusy) {
  Runner runner("Layers", 1);
  const xlart::abi::Module &module = runner.model->module;
  runner.instance->share = measure;
  std::span arena(static_cast<float *>(runner.instance->arena),
                  module.arenaBytes / sizeof(float));
  for (int32_t i = 0; i < xlakitModelSignatureCount(runner.model); ++i) {
    const XlakitSignature &signature = *xlakitModelSignature(runner.model, i);
    SCOPED_TRACE(signature.name);
    const XlakitPort &port = signature.inputs[0];
    Floats values = makeValues(port),
           results = makeValues(signature.outputs[0]);
    std::ranges::fill(arena, -1);
    Meter own{GetParam(), xlart::allocateAligned(module.scratchBytes)};
    own.memory = {{arena, {}}, {results, {}}};
    own.countChanges();
    meter = &own;
    XlakitTensor input{values.data(), port.dims, port.rank, port.type};
    XlakitBuffer buffer{results.data(), results.size() * sizeof(float)};
    EXPECT_EQ(xlakitInstanceRunInto(runner.instance, i, &input, 1, &buffer,
                                    &runner.output, 1),
              XLAKIT_OK);
    EXPECT_GT(own.sharedKernels, 0);
    meter = nullptr;
  }
}
