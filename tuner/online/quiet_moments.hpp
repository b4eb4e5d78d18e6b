#pragma once

#include "tuner/online/live_problem.hpp"

namespace hone::detail {

/// While it lives, this thread's steps that wait for the whole device (see `before_device_wait`)
/// start when little of the program's work is left in the queue, and no more is coming. That is
/// just ahead of the end of the program's own wait, so its next launch is held up only briefly.
class QuietMoments {
 public:
  explicit QuietMoments(LiveProblem& live);
  QuietMoments(const QuietMoments&) = delete;
  QuietMoments& operator=(const QuietMoments&) = delete;
  ~QuietMoments();

 private:
  /// False if none has come in time.
  bool await_one();

  LiveProblem& live_;
  /// A program that keeps its queue long all the time is not waited for again and again.
  int misses_ = 0;
  std::function<std::shared_ptr<void>()> hook_;
};

}  // namespace hone::detail
