#pragma once

#include <unistd.h>

#include "support/awake_clock.hpp"
#include "support/files.hpp"
#include "tuner/protocol/protocol.hpp"

namespace hone::detail {

/// How the text of a timeout starts if it was in a compile. Journals are read by it.
inline constexpr std::string_view compile_timeout_mark = "the compiler had ";

/// Whether a crash's text says that the worker was killed from outside, which a candidate cannot
/// do.
bool tells_of_a_kill(std::string_view text);

/// One hone-worker, which does one request at a time. It is killed when this is destroyed, and ends
/// by itself if the tuner's process dies. A forked child leaves it alone.
class WorkerProcess {
 public:
  /// Starts it without waiting. It is busy until it has said hello.
  explicit WorkerProcess(const std::vector<std::string>& arguments);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() { stop(); }

  [[nodiscard]] bool alive() const { return pid_ > 0; }
  [[nodiscard]] bool busy() const { return busy_; }
  /// Whether another process has ended it with SIGKILL.
  [[nodiscard]] bool was_killed() const { return was_killed_; }
  [[nodiscard]] bool is_suspended() const;

  /// The time runs from when the worker starts on it, so a wait for another process's turn on the
  /// device is not held against a candidate. Nor is time in which either process is suspended. A
  /// compile has the limit of the request's rules.
  void send(const Request& request, double timeout_seconds, int attached = -1);

  /// The reply, if it is there. A worker that has died or overrun its time is gone afterwards, and
  /// its reply says `crash` or `timeout`. Throws Error if it could not start.
  std::optional<Reply> collect();

  /// Kills it and waits until it is gone. Returns how it ended.
  std::string stop();

  /// Sleeps until one of the busy workers may have a reply, for that long at most.
  static void wait_for_any(const std::vector<const WorkerProcess*>& workers, double seconds);

 private:
  std::optional<Reply> next_reply();
  /// For a worker that has closed its socket.
  Reply last_words();
  [[nodiscard]] double step_seconds() const {
    return is_compiling_ ? compile_seconds_ : run_seconds_;
  }

  std::string program_;
  pid_t pid_ = -1, parent_ = getpid();
  Descriptor socket_;
  bool busy_ = true;
  bool greeted_ = false;
  bool was_killed_ = false;
  bool is_compiling_ = false;
  AwakeClock clock_;
  double deadline_ = 0;
  double run_seconds_ = 0, compile_seconds_ = 0;
};

}  // namespace hone::detail
