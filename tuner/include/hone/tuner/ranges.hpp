#pragma once

// Tuning a range of sizes to a few configs and a selector. docs/ranges.md has the method.

#include "hone/sizes.hpp"
#include "hone/tuner/tune.hpp"

namespace hone {

struct RangeResult {
  /// How a selector did on problems that it was not fitted to, as shares of the best speed known
  /// there. The mean is geometric.
  struct HeldOut {
    std::int64_t problems = 0;
    double mean = 0, worst = 0;
  };

  /// With every field of its problem.
  SizeRange range;
  std::vector<Settings> configs;
  /// Empty if too few problems were timed.
  std::optional<HeldOut> held_out;
  /// The problems that were timed.
  std::int64_t problems = 0;
  /// A trial is one config on one problem. Those of this run, and those taken from the journal.
  std::int64_t evaluated = 0, reused = 0;
  Failures failed;
  /// The file of tuned configs. Empty if nothing was saved.
  std::string saved;
  std::string journal;
  /// Whether the configs and the selector are the stored ones, since the new ones did no better.
  bool kept = false;
  bool skipped = false;
  bool stopped = false;
  double seconds = 0;
};

/// Tunes a range on the workload's generated inputs, and saves it. The options' budget and time are
/// for all of it. Throws UsageError if the range holds no valid problem, or for an objective, a
/// shard, a reference config, a reference per value, or any option from `metrics` on; and Error if
/// no config works.
RangeResult tune_range(Tuner& tuner, const Workload& workload, const SizeRange& range,
                       const TuneOptions& options = {});

/// A problem, and how often it occurs.
struct WeightedProblem {
  Settings problem;
  double weight = 1;
};

/// Tunes the problems that differ in their sizes alone as one range, which is the least that holds
/// them. The ranges share the budget and the time by their weights, and come heaviest first.
std::vector<RangeResult> tune_as_ranges(Tuner& tuner, const Workload& workload,
                                        const std::vector<WeightedProblem>& problems,
                                        const TuneOptions& options = {},
                                        int max_configs = SizeRange{}.max_configs);

namespace detail {
RangeResult tune_binder_range(Binder& binder, Device device, const SizeRange& range,
                              TuneOptions options);
}

/// For a Launcher or a tile kernel, which then uses the result.
template <class Launches>
  requires requires(const Launches& launcher) { launcher.binder(); }
RangeResult tune_range(const Launches& launcher, Device device, const SizeRange& range,
                       const TuneOptions& options = {}) {
  return detail::tune_binder_range(launcher.binder(), device, range, options);
}

}  // namespace hone
