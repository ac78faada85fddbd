//===- Console.h - Messages for the user ------------------------*- C++ -*-===//

#ifndef XLAKIT_RUN_CONSOLE_H
#define XLAKIT_RUN_CONSOLE_H

#include "Text.h"

#include "absl/status/statusor.h"

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace xlart {

enum ExitStatus { ExitDone = 0, ExitRefused = 1, ExitWrongUsage = 2 };

void printNote(const std::string &text);

/// Prints `lines` to standard output, unless they are an error.
absl::Status printLines(const absl::StatusOr<std::string> &lines);

/// Prints `status` if it is an error, and returns the exit status for it.
int finish(const absl::Status &status);

/// While it lives, and once a second has passed, shows what is being done on
/// one line of a terminal. It prints nothing to a file or a pipe.
class ProgressLine {
public:
  explicit ProgressLine(std::string activity);
  ~ProgressLine();

  void setActivity(std::string text);

private:
  void show();

  std::mutex mutex;
  std::condition_variable wake;
  std::string activity;
  bool done = false;
  std::thread thread;
};

} // namespace xlart

#endif // XLAKIT_RUN_CONSOLE_H
