#pragma once

// The costly observers, between the search and the final.

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// If an objective reads them, takes them of the trials that can still win, the most promising
/// first, for about `seconds` if that is set. With counters, takes those of each variant's best
/// too. The journal and the caller are told of each trial anew. Throws Stopped.
void hold_second_round(Job& job, std::vector<Trial>& trials, std::optional<double> seconds,
                       JournalWriter& journal);

}  // namespace hone::detail
