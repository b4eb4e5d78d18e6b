#pragma once

#include "hone/dsl/workload.hpp"
#include "hone/tuner/strategy.hpp"

namespace hone {

/// Runs every command of the `hone` program over these workloads, and returns the exit status.
/// Workloads of one name are told apart by their tags, and the first has the default ones.
/// `strategies` are the caller's own, which `--strategy` may name.
int command_line(int argc, const char* const* argv, const std::vector<Workload>& workloads,
                 const std::vector<NamedStrategy>& strategies = {});

}  // namespace hone
