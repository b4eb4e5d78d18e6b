#pragma once

#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// Has the first plans of an exhaustive search compiled, while the device is not ready for them.
void compile_ahead(Job& job, const SearchSpace& space, const NamedStrategy& strategy);

}  // namespace hone::detail
