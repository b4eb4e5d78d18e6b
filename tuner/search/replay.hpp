#pragma once

#include <optional>
#include <vector>

#include "hone/tuner/strategy.hpp"
#include "tuner/search/recording.hpp"

namespace hone::detail {

/// One search of a recording.
struct Replay {
  /// The distinct configs in the order of their results, failed ones included.
  std::vector<Settings> configs;
  /// For each config, the recording's best time over the best found by then: 0 until one has run.
  std::vector<double> progress;
  /// The last of those, or 0 if nothing was tried.
  double fraction_of_optimum = 0;
  /// On a clock: when each config's result was in, and when the search ended.
  std::vector<double> seconds;
  double total_seconds = 0;
};

/// Runs a strategy against a recording. The strategy learns a time only for a config that it asked
/// for, and with `in_flight` trials at once it learns it that many asks later. Without a budget the
/// strategy ends the search. The same arguments give the same result.
Replay replay(const Recording& recording, const NamedStrategy& strategy,
              std::optional<std::size_t> budget, std::uint64_t seed,
              const std::vector<Prior>& priors = {}, std::size_t in_flight = 1);

/// A simulated machine with one device, and the limits of a search on it.
struct ClockOptions {
  std::int64_t compilers = 1;
  std::optional<double> seconds;
  std::optional<std::int64_t> budget;
  /// The most trials in flight. By default, as many as a live tuning would have.
  std::optional<std::int64_t> in_flight;
  /// Ends the search at this fraction of the optimum. The strategy is not told of it.
  std::optional<double> goal;
};

/// The same on a simulated clock. A trial waits for a compiler, takes its recorded compile time,
/// waits for the device and takes its recorded time there. Choosing it takes no time. When the time
/// is up, the trials in flight are abandoned, as soon as there is one result. Throws UsageError if
/// the recording does not say how long its trials took.
Replay replay_on_clock(const Recording& recording, const NamedStrategy& strategy,
                       const ClockOptions& options, std::uint64_t seed,
                       const std::vector<Prior>& priors = {});

}  // namespace hone::detail
