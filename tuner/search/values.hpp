#pragma once

#include <cmath>
#include <optional>

#include "hone/dsl/settings.hpp"

namespace hone::detail {

/// The value as a number, or nothing for text. Files write a switch as true or as 1.
inline std::optional<double> number_of(const Setting& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? 1 : 0;
  return std::nullopt;
}

/// A time of zero, or one that is not finite, is a failed measurement and must never win.
inline std::optional<double> usable_time(std::optional<double> time) {
  return time && std::isfinite(*time) && *time > 0 ? time : std::nullopt;
}

}  // namespace hone::detail
