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
};

/// Has the first plans of an exhaustive search compiled, while the device is not ready for them.
void compile_ahead(Job& job, const SearchSpace& space, const NamedStrategy& strategy);

/// Takes the earlier trials whose plans are unchanged, and tries what the strategy proposes until
/// the budget, the time or the strategy ends. If the best config is tied to its problem, the last
/// part of the search looks for the best general one.
SearchOutcome run_search(Job& job, const SearchSpace& space, const NamedStrategy& strategy,
                         const std::vector<Prior>& priors, const std::vector<Trial>& earlier,
                         JournalWriter& journal);

}  // namespace hone::detail
