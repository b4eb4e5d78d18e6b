#pragma once

#include "tuner/research/tunings.hpp"

namespace hone::research {

/// Another implementation's time for the same problem.
struct Peer {
  std::string name;
  double time_us = 0;
};

/// One HTML page that holds its data, its style and its scripts. Throws UsageError if the trials
/// are too many for a browser.
std::string report_page(const std::vector<Tuning>& tunings, const std::vector<Peer>& peers);

}  // namespace hone::research
