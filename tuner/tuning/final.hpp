#pragma once

#include "runtime/store/tuned_file.hpp"
#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// The outcome of a final. The positions are in `finalists`.
struct Podium {
  std::vector<Trial> finalists;
  std::optional<std::size_t> best, general, default_config;
  /// Whether the best and the default are the same within noise.
  bool tie = false;
  /// Whether there is a stored winner, and it still runs and is right.
  bool stored_works = false;
  /// Whether that lies outside the slice, and the best has not beaten it.
  bool stored_stays = false;
  /// That of the winner's kernels.
  std::string source;
};

/// Compiles the best few trials, the default and the stored configs as production does, verifies
/// them, and times them in turns. A stored config keeps its place unless it is beaten beyond noise.
/// Only a config of the searched space can be the best.
Podium hold_final(Job& job, const SearchSpace& searched, const std::vector<Trial>& trials,
                  const TunedEntry* stored);

/// The trials as they stand, for a search that was stopped.
Podium without_final(const Job& job, const std::vector<Trial>& trials);

}  // namespace hone::detail
