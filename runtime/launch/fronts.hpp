#pragma once

// What a launcher's objective and limits take from the saved fronts.

#include "runtime/store/tuned_file.hpp"

namespace hone::detail {

/// Throws UsageError for a limit that has no metric or no sound bound.
void check_limits(const LaunchOptions& options);

/// Whether the options ask for more than the least time.
bool asks_for_front(const LaunchOptions& options);

/// Whether a limit has an `at_most`, which no other config may stand in for.
bool has_firm_limit(const LaunchOptions& options);

/// "energy_j with time_us within 5% of its best", for messages.
std::string describe_wish(const LaunchOptions& options);

/// The points of the file's fronts that answer the options, as entries. Those of one problem come
/// in the order of preference.
std::vector<TunedEntry> picks_from(const TunedFile& file, const LaunchOptions& options);

}  // namespace hone::detail
