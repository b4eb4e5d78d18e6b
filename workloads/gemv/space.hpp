#pragma once

#include "hone/gemv.hpp"

namespace hone::detail {

void gemv_space(Space<GemvConfig>& space, const GemvProblem& p, const DeviceInfo& device,
                int element_bytes, int sum_bytes);

}  // namespace hone::detail
