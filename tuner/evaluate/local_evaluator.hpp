#pragma once

#include "runtime/compile/target.hpp"
#include "tuner/evaluate/allowance.hpp"
#include "tuner/evaluate/evaluator.hpp"

namespace hone::detail {

/// One measuring worker for each of these devices, which are all `target`, and one pool of `jobs`
/// compiling workers. With 0 jobs, the pool takes this process's share of the cores. With an
/// allowance, which must outlive it, the devices' time is charged to that, and they pause when it
/// is spent.
std::unique_ptr<Evaluator> local_evaluator(const Target& target,
                                           const std::vector<std::string>& ids, int jobs,
                                           int processes_on_these_cores = 1,
                                           Allowance* allowance = nullptr);

}  // namespace hone::detail
