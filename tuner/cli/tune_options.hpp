#pragma once

// From the words of a command line to the options of a tuning.

#include "hone/tuner/tune.hpp"
#include "tuner/cli/command.hpp"

namespace hone::cli {

TuneOptions tune_options(const Invocation& call);

/// From --pareto.
std::vector<Objective> pareto_of(const Invocation& call);
/// From --tolerance.
std::optional<Tolerance> tolerance_of(const Invocation& call);
/// From --reference-config.
std::optional<Settings> reference_config_of(const Invocation& call);

}  // namespace hone::cli
