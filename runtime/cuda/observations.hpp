#pragma once

#include "runtime/devices/platform.hpp"

namespace hone::detail {

std::vector<Observation> observe_cuda_driver();
std::vector<Observation> observe_cuda_device(int ordinal);

}  // namespace hone::detail
