#pragma once

// Tuning one problem of a running program, on the tuning thread.

#include "hone/tuner/online.hpp"
#include "runtime/launch/chooser.hpp"
#include "tuner/evaluate/allowance.hpp"
#include "tuner/evaluate/evaluator.hpp"
#include "tuner/online/live_problem.hpp"

namespace hone::detail {

struct LiveTask {
  /// The launcher's own, which knows what the program runs.
  Chooser& chooser;
  const OnlineOptions& options;
  LiveProblem& live;
  Allowance& allowance;
  /// Starts the workers of the problem's device, if they are not there yet.
  std::function<Evaluator&()> workers;
  std::function<bool()> should_stop;
};

/// False if the program has stopped launching the problem, so that it must wait for another turn.
/// A failure goes to the launcher's `warn`.
bool tune_live(const LiveTask& task);

/// What the options ask of a tuning. Throws UsageError for one that is out of range.
TuneOptions tune_options_of(const OnlineOptions& options);

}  // namespace hone::detail
