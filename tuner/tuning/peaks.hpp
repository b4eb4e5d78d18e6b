#pragma once

#include "runtime/compile/target.hpp"
#include "tuner/tuning/job.hpp"

namespace hone::detail {

/// How fast the device reads its memory and does fused multiply-adds, each counted as two
/// operations. It is measured once for each device and driver, and kept in the cache folder.
Peaks device_peaks(Job& job, const Target& target);

}  // namespace hone::detail
