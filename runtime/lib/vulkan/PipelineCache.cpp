//===- PipelineCache.cpp - Keeps compiled kernels on disk -----------------===//

#include "PipelineCache.h"

#include "ElfImage.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace xlart;
using namespace xlart::vulkan;
namespace fs = std::filesystem;

static constexpr uintmax_t kMaxFolderBytes = 256 << 20;
static constexpr uintmax_t kMaxFileBytes = kMaxFolderBytes / 4;
static constexpr size_t kMaxFiles = 1024;
/// Starts the name of each file, also of one that is being written.
static constexpr char kPrefix[] = "xlakit-pipelines-";

static fs::path findFolder() {
  if (const char *chosen = secure_getenv("XLAKIT_PIPELINE_CACHE"))
    return chosen;
  if (const char *cache = secure_getenv("XDG_CACHE_HOME");
      cache && *cache == '/')
    return fs::path(cache) / "xlakit/pipelines";
  if (const char *home = secure_getenv("HOME"); home && *home == '/')
    return fs::path(home) / ".cache/xlakit/pipelines";
  return {};
}

/// The files hold code, so no other user may be able to put one there.
static bool isPrivate(const fs::path &path) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/// Makes nothing in another user's folder, as a program under sudo would.
static void makeFolder(const fs::path &folder) {
  fs::path parent = folder.has_parent_path() ? folder.parent_path() : ".";
  struct stat status;
  if (access(parent.c_str(), F_OK) != 0 && parent != folder)
    makeFolder(parent);
  if (stat(parent.c_str(), &status) == 0 &&
      (status.st_uid == geteuid() || status.st_uid == 0))
    mkdir(folder.c_str(), S_IRWXU);
}

PipelineCache::PipelineCache(const PhysicalDevice &device, uint64_t kernels) {
  const VkPhysicalDeviceProperties &properties = device.properties;
  uint32_t driver[4 + VK_UUID_SIZE / 4] = {
      properties.vendorID, properties.deviceID, properties.driverVersion,
      sizeof(void *)};
  std::memcpy(&driver[4], properties.pipelineCacheUUID, VK_UUID_SIZE);
  key = abi::getChecksum(
      {reinterpret_cast<const char *>(driver), sizeof driver}, kernels);
  fs::path folder = findFolder();
  if (folder.empty())
    return;
  makeFolder(folder);
  char name[sizeof kPrefix + 16];
  std::snprintf(name, sizeof name, "%s%016" PRIx64, kPrefix, key);
  if (isPrivate(folder))
    path = folder / name;
}

// A file is a checksum of the key and the data, and then the data. A driver
// trusts that data, and may crash on any other.

std::string PipelineCache::read() const {
  std::error_code error;
  uint64_t sum = 0;
  uintmax_t bytes = fs::file_size(path, error);
  if (error || bytes < sizeof sum || bytes > kMaxFileBytes || !isPrivate(path))
    return "";
  std::string data(bytes - sizeof sum, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char *>(&sum), sizeof sum);
  if (!file.read(data.data(), std::ssize(data)) ||
      sum != abi::getChecksum(data, key))
    return "";
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return data;
}

/// A file that a killed process left half written goes like any other.
static void removeOldest(const fs::path &folder) {
  std::error_code error, ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (fs::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error))
    if (it->path().filename().native().starts_with(kPrefix))
      files.emplace_back(it->last_write_time(ignored), it->path());
  std::ranges::sort(files, std::greater());
  uintmax_t total = 0, count = 0;
  for (const auto &[time, file] : files) {
    uintmax_t bytes = fs::file_size(file, error);
    total += error ? 0 : bytes;
    ++count;
    if (total > kMaxFolderBytes || count > kMaxFiles)
      fs::remove(file, ignored);
  }
}

/// A write beyond the process's limit would end it.
static bool isAllowed(uintmax_t bytes) {
  rlimit limit;
  return bytes <= kMaxFileBytes && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
         bytes <= limit.rlim_cur;
}

void PipelineCache::write(std::string_view data) const {
  uint64_t sum = abi::getChecksum(data, key);
  if (!isAllowed(sizeof sum + data.size()))
    return;
  std::string draft = path.native() + ".XXXXXX";
  int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0)
    return;
  bool isWhole = ::write(file, &sum, sizeof sum) == sizeof sum &&
                 ::write(file, data.data(), data.size()) == std::ssize(data);
  if (close(file) != 0 || !isWhole ||
      std::rename(draft.c_str(), path.c_str()) != 0)
    unlink(draft.c_str());
  removeOldest(path.parent_path());
}
