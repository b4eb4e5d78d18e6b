#pragma once

// Tuning one problem on one model of device, from the checks before it to the saved entry.

#include "hone/tuner/tune.hpp"
#include "runtime/compile/target.hpp"
#include "tuner/evaluate/evaluator.hpp"
#include "tuner/tuning/data_sets.hpp"
#include "tuner/tuning/sweep_files.hpp"

namespace hone::detail {

/// For a tuning beside a running program.
struct LiveSetup {
  /// The config that the program has used so far. It has a place in the final.
  Settings incumbent;
  /// The one that has beaten it there, if any has. A tuning that is stopped saves that or nothing.
  std::function<std::optional<Settings>()> leader;
};

struct TuningSetup {
  const Target& target;
  Evaluator& evaluator;
  bool installed_configs = true;
  /// Without it, inputs are generated.
  GivenInputs inputs{};
  /// Kept by a caller that tunes many problems.
  SweepFiles* files = nullptr;
  const LiveSetup* live = nullptr;
};

/// The problem need not be whole. With a shard that holds no working config, `best` is empty.
TuneResult tune_problem(const Workload& workload, const Settings& problem,
                        const TuneOptions& options, const TuningSetup& setup);

}  // namespace hone::detail
