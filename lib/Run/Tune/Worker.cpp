//===- Worker.cpp - A process that may crash or hang ----------------------===//

#include "Run/Tune/Worker.h"

#include "absl/strings/str_cat.h"

#include <climits>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace xlart {

static_assert(sizeof(Worker::Message) <= PIPE_BUF, "a message arrives whole");

/// Being `noexcept`, it never unwinds into its copy of the parent's callers.
[[noreturn]] static void serve(absl::FunctionRef<void(Worker::Send)> work,
                               int messages, pid_t parent) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  rlimit noCoreDump = {0, 0};
  setrlimit(RLIMIT_CORE, &noCoreDump);
  if (getppid() == parent)
    work([&](const Worker::Message &message) {
      if (TEMP_FAILURE_RETRY(write(messages, &message, sizeof message)) < 0)
        _exit(1);
    });
  _exit(0);
}

Worker::Worker(absl::FunctionRef<void(Send)> work) {
  int ends[2] = {-1, -1};
  pid_t parent = getpid();
  // Or else the child might print it again.
  std::fflush(nullptr);
  if (pipe2(ends, O_CLOEXEC) == 0)
    process = fork();
  if (process == 0)
    serve(work, ends[1], parent);
  if (process < 0)
    started = absl::ResourceExhaustedError(
        absl::StrCat("can't start a process: ", std::strerror(errno)));
  messages = ends[0];
  close(ends[1]);
}

Worker::~Worker() {
  stop();
  close(messages);
}

/// Returns the status of `waitpid`.
int Worker::stop() {
  int status = 0;
  if (pid_t child = std::exchange(process, -1); child > 0) {
    kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  }
  return status;
}

absl::StatusOr<Worker::Message> Worker::receive(double seconds) {
  if (!started.ok())
    return started;
  pollfd waited = {messages, POLLIN, 0};
  if (TEMP_FAILURE_RETRY(poll(&waited, 1, static_cast<int>(seconds * 1e3))) ==
      0)
    return absl::DeadlineExceededError(
        absl::StrCat("the driver did not answer for ", seconds,
                     " s, which is the --timeout"));
  Message message;
  if (TEMP_FAILURE_RETRY(read(messages, &message, sizeof message)) ==
      sizeof message)
    return message;
  int status = stop();
  return absl::AbortedError(absl::StrCat(
      "the driver ended the process",
      WIFSIGNALED(status) ? absl::StrCat(": ", strsignal(WTERMSIG(status)))
                          : ""));
}

absl::StatusOr<std::string>
Worker::ask(absl::FunctionRef<absl::StatusOr<std::string>()> question,
            double seconds) {
  Worker worker([&](Send send) {
    absl::StatusOr<std::string> answer = question();
    send(Message{answer.status().raw_code()}.with(
        answer.value_or(std::string(answer.status().message()))));
  });
  absl::StatusOr<Message> answer = worker.receive(seconds);
  if (!answer.ok())
    return answer.status();
  if (answer->kind != 0)
    return absl::Status(static_cast<absl::StatusCode>(answer->kind),
                        answer->text);
  return answer->text;
}

} // namespace xlart
