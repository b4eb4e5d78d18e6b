#pragma once

#include "runtime/store/tuned_file.hpp"
#include "tuner/tuning/finalists.hpp"

namespace hone::detail {

/// Invites the best few trials, the default, the stored configs and the guests. They are compiled
/// as production does, verified harder than a trial is, and timed in turns. Only a config of the
/// searched space can be the best. If it throws Stopped, the finalists still show which have
/// failed.
Podium hold_final(Job& job, Finalists& finalists, const SearchSpace& searched,
                  const std::vector<Trial>& trials, const TunedEntry* stored,
                  std::span<const Settings> guests);

}  // namespace hone::detail
