#pragma once

// The two halves of hone::check, for a caller that words the advice in its own way.

#include "dsl/check/machine.hpp"

namespace hone::checker {

/// As hone::check, for a whole problem. Throws TooLarge with the cause alone.
CheckResult check_problem(const Workload& workload, const Settings& problem,
                          const CheckOptions& options);

/// Smaller values for some of the problem's integers, with which the default config is quick to
/// check. Empty if none were found.
Settings smaller_sizes(const Workload& workload, const Settings& problem,
                       const CheckOptions& options);

}  // namespace hone::checker
