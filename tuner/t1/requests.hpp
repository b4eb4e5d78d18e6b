#pragma once

#include "tuner/t1/section.hpp"
#include "tuner/t1/t1_file.hpp"

namespace hone::t1 {

/// Turns Budget, Search, General and Device into the file's `options`, `fraction` and
/// `device_name`.
void read_requests(const Section& root, const DynamicSpace& space, T1File& file);

}  // namespace hone::t1
