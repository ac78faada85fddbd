//===- HostTest.cpp - The process's share of the machine ------------------===//

#include "HostCPU.h"

#include <climits>
#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <map>
#include <unistd.h>

namespace fs = std::filesystem;

static int readQuota(const std::map<std::string, std::string> &files) {
  fs::path root =
      fs::temp_directory_path() / ("cgroups-" + std::to_string(getpid()));
  for (const auto &[name, content] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content << '\n';
  }
  int quota = xlart::readCPUQuota(root);
  fs::remove_all(root);
  return quota;
}

TEST(Quota, TightestOfNestedGroups) {
  EXPECT_EQ(readQuota({{"proc/self/cgroup", "0::/pod/app/worker"},
                       {"proc/self/mountinfo",
                        "3 2 0:9 / /cg rw shared:4 - cgroup2 cgroup2 rw"},
                       {"cg/pod/cpu.max", "250000 100000"},
                       {"cg/pod/app/cpu.max", "800000 100000"},
                       {"cg/pod/app/worker/cpu.max", "max 100000"},
                       {"cg/other/cpu.max", "100000 100000"}}),
            3);
}

TEST(Quota, Version1InAContainer) {
  EXPECT_EQ(
      readQuota({{"proc/self/cgroup",
                  "5:cpuset:/\n4:cpu,cpuacct:/docker/id/job\n0::/"},
                 {"proc/self/mountinfo",
                  "3 2 0:8 / /set rw - cgroup cgroup rw,cpuset\n"
                  "4 2 0:9 /docker/id /cg ro - cgroup cgroup rw,cpu,cpuacct"},
                 {"cg/cpu.cfs_quota_us", "-1"},
                 {"cg/cpu.cfs_period_us", "100000"},
                 {"cg/job/cpu.cfs_quota_us", "20000"},
                 {"cg/job/cpu.cfs_period_us", "100000"}}),
      1);
}

TEST(Quota, None) {
  EXPECT_EQ(readQuota({}), INT_MAX);
  EXPECT_EQ(
      readQuota({{"proc/self/cgroup", "0::/"},
                 {"proc/self/mountinfo", "3 2 0:9 / /cg rw - cgroup2 none rw"},
                 {"cg/cpu.max", "max 100000"}}),
      INT_MAX);
}
