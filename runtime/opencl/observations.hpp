#pragma once

#include "runtime/devices/platform.hpp"
#include "runtime/opencl/api.hpp"

namespace hone::detail::opencl {

std::vector<Observation> observe_drivers();
std::vector<Observation> observe(cl_device_id device);

}  // namespace hone::detail::opencl
