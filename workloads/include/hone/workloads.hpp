#pragma once

// The built-in workloads. Link hone::workloads.

#include "hone/gemv.hpp"
#include "hone/prp.hpp"
#include "hone/stream.hpp"
#include "hone/tsp.hpp"
#include "hone/ttm.hpp"

namespace hone {

/// All of them, in each of their types, as the `hone` program has them.
std::vector<Workload> built_in_workloads();

}  // namespace hone
