#pragma once

#include "runtime/cuda/calls.hpp"

namespace hone::detail {

std::shared_ptr<Module> load_cuda_module(CudaDriver::Handle context, std::string_view image);

}  // namespace hone::detail
