#pragma once

#include "hone/detail/parallel_for.hpp"

namespace hone::detail {

/// The number of cores that this process may run on.
int core_count();

}  // namespace hone::detail
