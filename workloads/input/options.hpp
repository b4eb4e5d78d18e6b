#pragma once

// Reading the options that a workload's `open` is given.

#include <fmt/format.h>

#include "hone/dsl/error.hpp"
#include "hone/dsl/settings.hpp"

namespace hone::detail {

/// The option as a bool, an std::int64_t, a double or an std::string.
template <class T>
T option_or(const Settings& given, const std::string& name, T fallback) {
  const Setting* value = given.find(name);
  if (value == nullptr) return fallback;
  return std::get<T>(parse_setting("--" + name, to_string(*value), fallback));
}

/// Throws UsageError if one of the `others` is given, since they make no sense with `name`.
inline void refuse_with(std::string_view name, const Settings& given,
                        std::initializer_list<std::string_view> others) {
  for (const std::string_view other : others) {
    if (given.find(other) == nullptr) continue;
    throw UsageError(fmt::format("give --{} or --{}, not both", name, other));
  }
}

}  // namespace hone::detail
