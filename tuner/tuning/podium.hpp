#pragma once

// Which of some timed configs wins.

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
  /// Whether the default lies outside the slice, and beats the best.
  bool loses_to_default = false;
  /// The winner's.
  std::vector<KernelSource> kernels;
  /// Of the winner's reference.
  Survey survey;
  /// The sets besides the usual one that the winner has passed.
  std::vector<DataSet> passed;
  /// With two objectives, the front. It starts with the best.
  std::vector<std::size_t> front;
};

/// Configs with one key are one runner: they have one plan, and no objective or slice tells them
/// apart.
std::string runner_key(const Job& job, const Trial& trial);

/// The keys of the runners that have a place whatever their times, or "".
struct Seeded {
  std::string default_config, stored_best, stored_general;
  std::vector<std::string> guests{};
};

/// The best working trials with distinct keys.
std::vector<const Trial*> fastest(const Job& job, const std::vector<Trial>& trials,
                                  bool general_only, std::size_t count);

/// A stored config keeps its place unless it is beaten beyond noise. With a slice, only a config in
/// it can be the best.
Podium podium_of(const Job& job, std::vector<Trial> finalists, const Seeded& seeded,
                 const SearchSpace* slice);

/// The trials as they stand, for a search that was stopped.
Podium without_final(const Job& job, const std::vector<Trial>& trials);

}  // namespace hone::detail
