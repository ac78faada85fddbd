//===- Console.cpp - Messages for the user --------------------------------===//

#include "Run/Console.h"

#include "Run/Interrupt.h"

#include "absl/strings/str_format.h"

#include <unistd.h>

namespace xlart {

void printNote(const std::string &text) {
  absl::FPrintF(stderr, "note: %s\n", text);
}

absl::Status printLines(const absl::StatusOr<std::string> &lines) {
  absl::PrintF("%s", lines.value_or(""));
  return lines.status();
}

int finish(const absl::Status &status) {
  if (!status.ok()) {
    absl::FPrintF(stderr, "error: %s\n", status.message());
    resumeInterrupt();
    return ExitRefused;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    return finish(absl::DataLossError("can't write to standard output"));
  return ExitDone;
}

ProgressLine::ProgressLine(std::string activity)
    : activity(std::move(activity)) {
  if (isatty(STDERR_FILENO))
    thread = std::thread([this] { show(); });
}

ProgressLine::~ProgressLine() {
  {
    std::scoped_lock lock(mutex);
    done = true;
  }
  wake.notify_one();
  if (thread.joinable())
    thread.join();
}

void ProgressLine::setActivity(std::string text) {
  std::scoped_lock lock(mutex);
  activity = std::move(text);
}

void ProgressLine::show() {
  constexpr char kClearLine[] = "\r\033[K";
  std::unique_lock lock(mutex);
  int seconds = 0;
  while (!wake.wait_for(lock, std::chrono::seconds(1), [&] { return done; }))
    absl::FPrintF(stderr, "%s%s (%d s)", kClearLine, activity, ++seconds);
  if (seconds > 0)
    std::fputs(kClearLine, stderr);
}

} // namespace xlart
