#pragma once

#include "hone/tuner/tune.hpp"

namespace hone::t1 {

/// An expression over a config's parameters, `time_us`, and `time` in milliseconds. Throws
/// UsageError if it is malformed or does not read the time. Its cost throws for an unknown name.
Objective objective(const std::string& text, bool maximize);

/// An expression over the same names and a trial's metrics. Throws UsageError if it is malformed.
/// Its value throws for an unknown name.
TuneOptions::Metric metric(const std::string& name, const std::string& text);

/// Whether the expression names one of these.
bool reads_a_metric(const std::string& text, std::span<const TuneOptions::Metric> metrics);

}  // namespace hone::t1
