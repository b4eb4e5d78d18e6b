#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

struct SearchOutcome {
  /// Reused ones first.
  std::vector<Trial> trials;
  std::int64_t reused = 0;
  bool stopped = false;
  /// The time in the strategy and in tracing.
  double seconds = 0;
  /// Of the options' time.
  std::optional<double> seconds_left;
};

/// Takes the earlier trials whose plans are unchanged, and tries what the strategy proposes until
/// the budget, the time or the strategy ends. If the best config is tied to its problem, the last
/// part of the search looks for the best general one. When the time is up, the trials in flight are
/// abandoned, as soon as one config has a time. For a front, it looks for each end in turn, and
/// then between them. An objective that waits for a costly observer goes by the time here.
SearchOutcome run_search(Job& job, const SearchSpace& space, const NamedStrategy& strategy,
                         const std::vector<Prior>& priors, const std::vector<Trial>& earlier,
                         JournalWriter& journal);

}  // namespace hone::detail
