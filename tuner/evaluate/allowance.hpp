#pragma once

#include <algorithm>

#include "support/clock.hpp"

namespace hone::detail {

/// A share of the passing time. What is not used is not saved up for long, so it holds over any
/// stretch, but for one step of work.
class Allowance {
 public:
  explicit Allowance(double share, double moment = now()) : share_(share), paid_up_(moment) {}

  /// For work that has just ended.
  void charge(double seconds, double moment = now()) {
    constexpr double most_saved_seconds = 1;
    paid_up_ = std::max(paid_up_, moment - seconds - most_saved_seconds) + seconds / share_;
  }
  /// How long to wait before the next step.
  [[nodiscard]] double pause(double moment = now()) const {
    return std::max(paid_up_ - moment, 0.0);
  }

 private:
  double share_;
  /// When the work so far will be that share of the time.
  double paid_up_;
};

}  // namespace hone::detail
