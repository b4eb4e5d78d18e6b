#pragma once

#include "hone/tuner/tune.hpp"

namespace hone::t1 {

/// An expression over a config's parameters, `time_us`, and `time` in milliseconds. Throws
/// UsageError if it is malformed or does not read the time. Its cost throws for an unknown name.
Objective objective(const std::string& text, bool maximize);

/// An expression over the same names and a trial's metrics. Throws UsageError if it is malformed.
/// Its value throws for an unknown name.
TuneOptions::Metric metric(const std::string& name, const std::string& text);

/// The words of an expression.
std::vector<std::string> names_in(const std::string& text);

}  // namespace hone::t1
