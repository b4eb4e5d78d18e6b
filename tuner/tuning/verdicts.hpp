#pragma once

// What follows from a config's failure in the final.

#include "runtime/store/tuned_file.hpp"
#include "tuner/tuning/finalists.hpp"

namespace hone::detail {

/// Withdraws what is stored and has proved wrong, unless a search holds it to other terms than it
/// was tuned on. Returns whether the entry is gone.
bool retract(const Job& job, const std::string& path, const TunedEntry& stored,
             bool data_is_generated, const std::vector<Trial>& finalists,
             const std::vector<Trial>& trials);

/// The search's trials, with the final's verdicts.
std::vector<Trial> with_verdicts(const Job& job, std::vector<Trial> trials,
                                 const Finalists& finalists, JournalWriter& journal);

/// Gives the trials what the costly observers have seen of them in the final, and tells the journal
/// and the caller.
void share_observations(const Job& job, std::vector<Trial>& trials, const Finalists& finalists,
                        JournalWriter& journal);

}  // namespace hone::detail
