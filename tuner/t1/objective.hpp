#pragma once

#include "hone/tuner/tune.hpp"

namespace hone::t1 {

/// An expression over a config's parameters, `time_us`, and `time` in milliseconds. Throws
/// UsageError if it is malformed or does not read the time. Its cost throws for an unknown name.
Objective objective(const std::string& text, bool maximize);

}  // namespace hone::t1
