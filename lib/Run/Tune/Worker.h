//===- Worker.h - A process that may crash or hang --------------*- C++ -*-===//

#ifndef XLAKIT_RUN_TUNE_WORKER_H
#define XLAKIT_RUN_TUNE_WORKER_H

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

#include <sys/types.h>

namespace xlart {

/// Does some work in a forked process, which ends when this or its parent does.
/// A driver does not survive a fork, so the parent must never open Vulkan.
class Worker {
public:
  struct Message {
    int32_t kind = 0, subject = 0;
    double numbers[2] = {};
    char text[1000] = {};

    Message &&with(std::string_view words) && {
      words.copy(text, sizeof text - 1);
      return std::move(*this);
    }
  };
  /// Any thread of the work may call it.
  using Send = absl::FunctionRef<void(const Message &)>;

  explicit Worker(absl::FunctionRef<void(Send)> work);
  Worker(const Worker &) = delete;
  ~Worker();

  /// Fails with what became of the process, if it ends or stays silent.
  absl::StatusOr<Message> receive(double seconds);

  /// Returns what `question` gives in a process of its own.
  static absl::StatusOr<std::string>
  ask(absl::FunctionRef<absl::StatusOr<std::string>()> question,
      double seconds);

private:
  int stop();

  absl::Status started;
  pid_t process = -1;
  int messages = -1;
};

} // namespace xlart

#endif // XLAKIT_RUN_TUNE_WORKER_H
