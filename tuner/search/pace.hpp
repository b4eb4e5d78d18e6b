#pragma once

// How a search spends its time. A live tuning and a replay on a clock go by the same rules.

#include <cstdint>
#include <optional>

namespace hone::detail {

/// How long a trial kept a compiler busy, and how long a device.
struct TrialSeconds {
  double compile = 0, device = 0;
};

/// What a search runs on.
struct Capacity {
  /// How many trials it takes to keep the compilers and the devices busy.
  std::int64_t trials = 1;
  std::int64_t devices = 1;
};

/// For SearchSetup. With a time limit alone, the strategy must not end the search early.
std::optional<std::size_t> expected_trials(std::optional<std::int64_t> budget,
                                           std::optional<double> seconds);

/// `total` is the number of trials that the search will have, if that is known.
std::int64_t most_in_flight(Capacity capacity, bool exhaustive, std::optional<std::int64_t> total);

/// Follows a search's results, and tells what to do differently while time is short: that is, while
/// the time limit is set to end the search before the budget does.
class Pace {
 public:
  struct Setup {
    std::optional<double> seconds;
    std::optional<std::int64_t> budget;
    Capacity capacity;
    std::int64_t most_in_flight = 1;
    bool exhaustive = false;
  };

  explicit Pace(const Setup& setup) : setup_(setup) {}

  /// Takes note of a result that is in after `elapsed` seconds.
  void note(TrialSeconds trial, double elapsed);
  /// How many trials may be in flight now.
  [[nodiscard]] std::int64_t window() const;
  /// For Strategy::tell_seconds. Nothing unless time is short and the trial took some.
  [[nodiscard]] std::optional<double> charge(TrialSeconds trial) const;

 private:
  [[nodiscard]] double share_of_clock(TrialSeconds trial) const;

  Setup setup_;
  std::int64_t results_ = 0;
  /// Sums in which each result counts for less than the next, and the sum of those weights.
  TrialSeconds recent_;
  double weight_ = 0;
  bool time_is_short_ = false;
};

}  // namespace hone::detail
