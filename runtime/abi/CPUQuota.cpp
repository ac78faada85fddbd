//===- CPUQuota.cpp - How many CPUs the process may use -------------------===//

#include "HostCPU.h"

#include <algorithm>
#include <climits>
#include <filesystem>
#include <fstream>
#include <sched.h>
#include <sstream>

namespace fs = std::filesystem;

/// Neither "max" nor -1, which mean no quota, reads as a positive number.
static int readGroupQuota(const fs::path &group, bool isUnified) {
  int64_t quota = 0, period = 0;
  if (isUnified) {
    std::ifstream(group / "cpu.max") >> quota >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(std::min<int64_t>(
                                       (quota - 1) / period + 1, INT_MAX))
                                 : INT_MAX;
}

static bool listsCPU(const std::string &controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

int xlart::readCPUQuota(const std::string &root) {
  // Each line is "NUMBER:CONTROLLERS:GROUP". Version 2 lists no controllers.
  fs::path unifiedGroup, cpuGroup;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, group;
       getline(getline(getline(groups, number, ':'), controllers, ':'), group);)
    if (controllers.empty() || listsCPU(controllers))
      (controllers.empty() ? unifiedGroup : cpuGroup) = group;

  int least = INT_MAX;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; getline(mounts, line);) {
    std::string word, top, place, type, options;
    std::istringstream words(line);
    words >> word >> word >> word >> top >> place;
    while (words >> word && word != "-")
      continue;
    words >> type >> word >> options;
    bool isUnified = type == "cgroup2";
    if (!isUnified && (type != "cgroup" || !listsCPU(options)))
      continue;
    // A container sees only the groups from `top` down.
    fs::path folder = root + place;
    least = std::min(least, readGroupQuota(folder, isUnified));
    for (const fs::path &step :
         (isUnified ? unifiedGroup : cpuGroup).lexically_relative(top)) {
      if (step == "..")
        break;
      least = std::min(least, readGroupQuota(folder /= step, isUnified));
    }
  }
  return least;
}

int xlart::countAllowedCPUs() {
  // One set is too small for a machine of more than 1,024.
  cpu_set_t cpus[8];
  return sched_getaffinity(0, sizeof cpus, cpus) == 0
             ? CPU_COUNT_S(sizeof cpus, cpus)
             : 1;
}

int xlart::countAvailableCPUs() {
  return std::min(countAllowedCPUs(), readCPUQuota(""));
}
