#pragma once

// How many trials a search has, in all and at once.

#include "tuner/search/pace.hpp"
#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// The budget, or the size of a space that is smaller and quick to count.
std::optional<std::int64_t> total_trials(const Job& job, const SearchSpace& space,
                                         const NamedStrategy& strategy);

Pace pace_of(const Job& job, const NamedStrategy& strategy, std::optional<std::int64_t> total);

TrialSeconds seconds_of(const Trial& trial);

/// For a search that has ended with room for more. Warns if the space may hold configs that could
/// not be found.
void explain_early_end(const Job& job, const SearchSpace& space, const NamedStrategy& strategy,
                       std::size_t tried);

}  // namespace hone::detail
