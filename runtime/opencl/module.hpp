#pragma once

// Loading and launching OpenCL kernels. The stopwatch is here since it times their events.

#include "runtime/opencl/signature.hpp"

namespace hone::detail::opencl {

using Program = std::shared_ptr<_cl_program>;

inline cl_command_queue as_queue(void* stream) { return static_cast<cl_command_queue>(stream); }

std::shared_ptr<Module> load_module(cl_context context, cl_device_id device,
                                    std::string_view image);
std::unique_ptr<Stopwatch> new_stopwatch();

}  // namespace hone::detail::opencl
