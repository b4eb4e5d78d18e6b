#pragma once

#include <optional>
#include <vector>

#include "hone/tuner/strategy.hpp"
#include "tuner/search/recording.hpp"

namespace hone::detail {

/// One search of a recording.
struct Replay {
  /// The distinct configs in the order tried, failed ones included.
  std::vector<Settings> configs;
  /// For each config, the recording's best time over the best found by then: 0 until one has run.
  std::vector<double> progress;
  /// The last of those, or 0 if nothing was tried.
  double fraction_of_optimum = 0;
};

/// Runs a strategy against a recording. The strategy learns a time only for a config that it asked
/// for, and with `in_flight` trials at once it learns it that many asks later. Without a budget the
/// strategy ends the search. The same arguments give the same result.
Replay replay(const Recording& recording, const NamedStrategy& strategy,
              std::optional<std::size_t> budget, std::uint64_t seed,
              const std::vector<Prior>& priors = {}, std::size_t in_flight = 1);

}  // namespace hone::detail
