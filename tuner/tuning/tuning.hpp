#pragma once

// Tuning one problem on one model of device, from the checks before it to the saved entry.

#include "hone/tuner/tune.hpp"
#include "runtime/compile/target.hpp"
#include "tuner/evaluate/evaluator.hpp"
#include "tuner/tuning/sweep_files.hpp"

namespace hone::detail {

struct TuningSetup {
  const Target& target;
  Evaluator& evaluator;
  bool installed_configs = true;
  /// The caller's own arguments and their stream. Without one, inputs are generated.
  const Stream* stream = nullptr;
  RawArguments arguments{};
  /// Kept by a caller that tunes many problems.
  SweepFiles* files = nullptr;
};

/// The problem need not be whole. With a shard that holds no working config, `best` is empty.
TuneResult tune_problem(const Workload& workload, const Settings& problem,
                        const TuneOptions& options, const TuningSetup& setup);

}  // namespace hone::detail
