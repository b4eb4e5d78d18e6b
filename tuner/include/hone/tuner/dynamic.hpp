#pragma once

// Tuning what <hone/dynamic.hpp> describes.

#include "hone/dynamic.hpp"
#include "hone/tuner/tune.hpp"

namespace hone::dynamic {

/// Tunes the problem of such a launch, and the launcher then uses the result. A tile kernel is
/// tuned on generated inputs, and any other workload on a copy of the arguments, which do not
/// change.
TuneResult tune(Tuner& tuner, const Launcher& launcher, const Stream& stream, Values arguments,
                const Settings& fields = {}, const TuneOptions& options = {});
/// The same, for arguments on the host. For a tile kernel it makes no context on the device, so it
/// works in exclusive-process mode.
TuneResult tune(Tuner& tuner, const Launcher& launcher, Device device, Values arguments,
                const Settings& fields = {}, const TuneOptions& options = {});

/// Tunes a hand-written kernel. The saved entry holds all that `saved` needs to launch the winner.
TuneResult tune(Tuner& tuner, SourceKernel kernel, const TuneOptions& options = {});

struct RunResult {
  /// One for each of the kernel's SourceArguments. That of a number is empty.
  std::vector<std::vector<std::byte>> contents;
};

/// Runs the default config once in a worker, and gives what it has left in each array. Of the
/// options, the time limits and `should_stop` count. Throws CompileError, WrongResult for a write
/// out of bounds, or DeviceError.
RunResult run_once(Tuner& tuner, SourceKernel kernel, const TuneOptions& options = {});

/// Searches with no device: `result_of` answers each config that the strategy proposes. Of the
/// options, those on the strategy, the budget, the metrics, the objective, `on_trial` and
/// `should_stop` count. Gives the best trial, if any works.
std::optional<TuneOptions::Trial> simulate(
    DynamicSpace space, const std::function<TuneOptions::Trial(const Settings& config)>& result_of,
    const TuneOptions& options = {});

}  // namespace hone::dynamic
