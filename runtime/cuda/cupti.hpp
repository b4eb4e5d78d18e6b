#pragma once

// Hardware counters through CUPTI's range profiler, which is loaded at run time.

#include "runtime/cuda/driver.hpp"
#include "runtime/devices/context.hpp"

namespace hone::detail {

/// Throws DeviceError with the cause, and what to do about it.
std::unique_ptr<CounterReader> cupti_reader(CudaDriver::Handle context, int ordinal,
                                            const std::vector<std::string>& names);

}  // namespace hone::detail
