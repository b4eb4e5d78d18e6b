#pragma once

#include <sys/types.h>

#include "support/files.hpp"
#include "tuner/protocol/protocol.hpp"

namespace hone::detail {

/// One hone-worker, which does one request at a time. It is killed when this is destroyed, and ends
/// by itself if the tuner's process dies.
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

  /// The time runs from when the worker starts on it, so a wait for another process's turn on the
  /// device is not held against a candidate.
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

  std::string program_;
  pid_t pid_ = -1;
  Descriptor socket_;
  bool busy_ = true;
  bool greeted_ = false;
  bool was_killed_ = false;
  double deadline_ = 0;
  double timeout_seconds_ = 0;
};

}  // namespace hone::detail
