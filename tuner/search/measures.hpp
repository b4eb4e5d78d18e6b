#pragma once

// The words that other tuners' files have for what they measure.

#include <optional>
#include <string>
#include <string_view>

namespace hone::detail {

/// Nothing unless it is a unit of time.
std::optional<double> microseconds_in(std::string_view unit);

/// The same for the unit of a time, which is milliseconds if it is empty. Throws UsageError.
double microseconds_per(std::string_view unit);

bool names_the_time(std::string_view measurement);

/// No file says which way its objective goes, so this is known for the usual names alone.
std::optional<bool> is_maximized(std::string_view objective);

}  // namespace hone::detail
