#pragma once

// The thread that tunes the due problems of some launchers, one at a time.

#include <sys/types.h>

#include <condition_variable>
#include <thread>

#include "hone/tuner/online.hpp"
#include "tuner/online/problem_table.hpp"

namespace hone::detail {

class TuningThread : public std::enable_shared_from_this<TuningThread> {
 public:
  explicit TuningThread(OnlineOptions given) : options(std::move(given)) {}

  const OnlineOptions options;

  void add(std::shared_ptr<ProblemTable> table);
  /// Returns once the thread has let go of it, unless this is that thread.
  void remove(ProblemTable& table);
  /// Says that a problem has become due. The first call starts the thread.
  void wake();
  /// For good. It waits for the thread, unless this is that thread.
  void stop();

 private:
  void work();
  /// A forked child has a copy of this object, and no thread.
  [[nodiscard]] bool is_inherited() const;

  std::atomic<pid_t> process_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<ProblemTable>> tables_;
  const ProblemTable* in_work_ = nullptr;
  bool is_woken_ = false;
  std::thread thread_;
  std::thread::id thread_id_;
};

}  // namespace hone::detail
