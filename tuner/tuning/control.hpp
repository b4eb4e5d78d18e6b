#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// Times one config again and again during a search, and warns once if its time drifts: the trials
/// before and after are then not comparable.
class Control {
 public:
  explicit Control(Job& job) : job_(job) {}

  /// To be told each measured trial. It takes the first that works as the control, and submits that
  /// when it is due.
  void notice(const Point& point, const Trial& trial);
  /// Whether the evaluation was the control's.
  bool take(const Evaluation& evaluation);
  /// To be told when the evaluator has dropped what was in flight.
  void forget_order() { ticket_ = 0; }
  /// Times it a last time, once no trial is in flight.
  void finish();

  /// Set if the control, which had passed, has failed.
  std::optional<std::pair<Settings, Evaluation>> failure;

 private:
  void submit();
  void wait();

  Job& job_;
  std::optional<Order> order_;
  Settings config_;
  std::optional<Timing> first_;
  /// 0 unless it is in flight.
  std::uint64_t ticket_ = 0;
  int trials_since_ = 0;
  double due_ = 0;
  bool is_over_ = false;
};

}  // namespace hone::detail
