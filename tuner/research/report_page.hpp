#pragma once

#include "tuner/research/tunings.hpp"

namespace hone::research {

/// One HTML page that holds its data, its style and its scripts. Throws UsageError if the trials
/// are too many for a browser.
std::string report_page(const std::vector<Tuning>& tunings);

}  // namespace hone::research
