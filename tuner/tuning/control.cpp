#include "tuner/tuning/control.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/clock.hpp"

namespace hone::detail {
namespace {

constexpr int least_trials_between = 8;
constexpr double least_seconds_between = 2;
/// The control takes at most this share of a device's time.
constexpr double control_share = 0.02;

bool has_drifted(const Timing& first, const Timing& latest, DeviceKind kind) {
  // A CPU is shared with all else on the machine, and nobody expects steady times of it.
  const double allowed = kind == DeviceKind::gpu ? 0.05 : 1.0;
  constexpr double resolution_us = 1;
  return std::abs(latest.median_us - first.median_us) >
         std::max({allowed * std::min(first.median_us, latest.median_us), 3 * first.spread_us,
                   resolution_us});
}

}  // namespace

void Control::notice(const Point& point, const Trial& trial) {
  // Beside a running program, times are not expected to be steady.
  if (job_.is_live) return;
  ++trials_since_;
  if (!order_ && trial.status == Status::ok) {
    order_ = job_.order(Task::control, point, *job_.trace(point).second, false);
    config_ = trial.config;
    // A trial is timed in full only while it might win, so the first time is taken anew.
    submit();
  } else if (order_ && ticket_ == 0 && trials_since_ >= least_trials_between && now() >= due_) {
    submit();
  }
}

void Control::submit() {
  if (is_over_) return;
  trials_since_ = 0;
  ticket_ = order_->ticket = ++job_.tickets;
  job_.evaluator.submit(*order_);
}

bool Control::take(const Evaluation& evaluation) {
  if (evaluation.ticket != ticket_) return false;
  ticket_ = 0;
  const Effort& effort = evaluation.effort;
  due_ = now() + std::max(least_seconds_between,
                          (effort.verify_seconds + effort.measure_seconds) / control_share);
  is_over_ = evaluation.status != Status::ok;
  if (is_over_) {
    job_.warn(fmt::format("{} passed, and failed when it was run again ({}): {}",
                          to_string(config_), to_string(evaluation.status), evaluation.message));
    failure = {config_, evaluation};
    return true;
  }
  const Timing& latest = evaluation.timings.at(0);
  if (!first_) first_ = latest;
  is_over_ = has_drifted(*first_, latest, job_.device.kind);
  if (is_over_) {
    job_.warn(
        fmt::format("times are drifting: {} took {:.2f} µs at first, and now takes {:.2f} µs on "
                    "{}. The device may be "
                    "shared, hot or throttled. The final is fair among its runners, but a better "
                    "config may have been passed over",
                    to_string(config_), first_->median_us, latest.median_us, evaluation.where));
  }
  return true;
}

void Control::wait() {
  while (ticket_ != 0) {
    for (const Evaluation& evaluation : job_.poll()) take(evaluation);
  }
}

void Control::finish() {
  wait();
  if (order_ && trials_since_ >= least_trials_between) submit();
  wait();
}

}  // namespace hone::detail
