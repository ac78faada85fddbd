//===- SharesTest.cpp - Shares on cores whose speeds are made up ----------===//

#include "Shares.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <numeric>

using xlart::Shares;
using xlart::abi::kWholeWork;
using Speeds = std::vector<double>;

/// Returns each thread's share of the work, after checking that its parts
/// follow each other.
static std::vector<double> deal(const Shares &shares, uint32_t threads) {
  constexpr uint32_t kParts = 5;
  std::vector<double> sizes(threads);
  int64_t end = 0;
  for (uint32_t i = 0; i < threads * kParts; ++i) {
    int64_t range = shares.getRange({threads, kParts}, i / kParts, i % kParts);
    EXPECT_EQ(xlart::getBegin(range), end);
    EXPECT_GT(xlart::getEnd(range), end);
    sizes[i / kParts] += static_cast<double>(xlart::getEnd(range) - end);
    end = xlart::getEnd(range);
  }
  EXPECT_EQ(end, kWholeWork);
  return sizes;
}

/// Runs some kernels, and returns the time of the last over the least possible.
/// A thread of no speed is absent, and the caller does its share.
static double run(Shares &shares, const Speeds &speeds) {
  double longest = 0;
  for (int round = 0; round < 30; ++round) {
    std::vector<double> sizes = deal(shares, speeds.size());
    std::vector<Shares::Record> records(speeds.size());
    for (size_t i = 0; i < speeds.size(); ++i) {
      size_t runner = speeds[i] > 0 ? i : 0;
      records[runner].work += sizes[i];
      records[runner].seconds += sizes[i] / speeds[runner];
    }
    shares.adapt(records);
    longest = std::ranges::max(records, {}, &Shares::Record::seconds).seconds;
  }
  return longest * std::accumulate(speeds.begin(), speeds.end(), 0.0) /
         kWholeWork;
}

TEST(Shares, FollowTheSpeedsOfTheCores) {
  Shares shares(8);
  EXPECT_LT(run(shares, {3, 3, 3, 3, 1, 1, 1, 1}), 1.1);
  EXPECT_LT(run(shares, {1, 2, 2, 2, 2, 1, 2, 2}), 1.1);
  // With equal shares this would be 1.75. An absent thread keeps a small one.
  EXPECT_LT(run(shares, {1, 1, 1, 0, 1, 1, 1, 1}), 1.2);
  EXPECT_LT(run(shares, Speeds(8, 1)), 1.01);
}

TEST(Shares, StayEqualOnCoresThatAreNearlySo) {
  Shares shares(4);
  run(shares, {1, 0.9, 1.05, 0.95});
  EXPECT_EQ(deal(shares, 4), std::vector<double>(4, kWholeWork / 4.0));
}

TEST(Shares, NoPartIsEmpty) {
  Shares shares(1024);
  Speeds speeds(1024, 1);
  speeds[7] = 0;
  run(shares, speeds);
  deal(shares, 3);
}

TEST(Shares, SplitsFollowTheWork) {
  auto split = [](int64_t threads, int64_t flops, int64_t maxParts) {
    xlart::Split chosen = xlart::chooseSplit(threads, flops, 0, maxParts);
    return std::pair<int, int>(chosen.threads, chosen.parts);
  };
  constexpr int64_t kMuch = int64_t{1} << 40;
  EXPECT_EQ(split(16, 50000, INT64_MAX), std::pair(1, 1));
  EXPECT_EQ(split(16, 150000, INT64_MAX), std::pair(2, 1));
  EXPECT_EQ(split(16, 2000000, INT64_MAX), std::pair(16, 1));
  EXPECT_EQ(split(16, kMuch, INT64_MAX), std::pair(16, 3));
  EXPECT_EQ(split(1, kMuch, INT64_MAX), std::pair(1, 1));
  EXPECT_EQ(split(16, kMuch, 1), std::pair(1, 1));
  EXPECT_EQ(split(16, kMuch, 5), std::pair(16, 1));
  EXPECT_EQ(split(2, kMuch, 5), std::pair(2, 2));
}
