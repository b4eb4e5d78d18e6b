#pragma once

// What keeps a config from being faster.

#include "tuner/research/tunings.hpp"

namespace hone::research {

struct Bottleneck {
  /// "bank conflicts", "uncoalesced access", "spills", "latency", a unit such as "memory", or "" if
  /// it is not known.
  std::string cause;
  /// One sentence with the evidence. Empty if there is none.
  std::string sentence;
};

/// From the attempt's counters, or without any from its rates and the device's peaks.
Bottleneck bottleneck_of(const Tuning& tuning, const Attempt& attempt);

}  // namespace hone::research
