#pragma once

#include "runtime/devices/cuda_calls.hpp"

namespace hone::detail {

std::shared_ptr<Module> load_cuda_module(CudaDriver::Handle context, std::string_view image);

}  // namespace hone::detail
