//===- TuningFile.h - The best schedules that a device found ----*- C++ -*-===//
//
// Users store these files, so a later release must read them: add keys only,
// and raise `kVersion` if an earlier release would be wrong to ignore one.
//
//===----------------------------------------------------------------------===//

#ifndef XLAKIT_TUNING_TUNINGFILE_H
#define XLAKIT_TUNING_TUNINGFILE_H

#include <map>
#include <optional>
#include <string>

namespace xlart {

struct TuningFile {
  static constexpr int kVersion = 1;

  /// The compiler reads only `schedule`. The rest lets tuning resume.
  struct Entry {
    /// One of the nodes that have this kernel, for people to read.
    std::string node;
    std::string schedule;
    double microseconds = 0, defaultMicroseconds = 0;
    /// How many of the first candidates were tried, and a checksum of those.
    size_t tried = 0;
    std::string triedChecksum;
    /// Why each schedule that did not work was left out.
    std::map<std::string, std::string> rejected;
  };

  /// Sets `problem` to what goes after the name of a file that is none.
  static std::optional<TuningFile> parse(std::string_view content,
                                         std::string &problem);
  std::string toJSON() const;

  /// The name of the device, and what its kernels were compiled for.
  std::string device, description;
  /// By the kernel's key.
  std::map<std::string, Entry> kernels;
};

} // namespace xlart

#endif // XLAKIT_TUNING_TUNINGFILE_H
