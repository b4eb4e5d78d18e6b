#pragma once

// How `tune` and `run` say what they have verified.

#include <fmt/format.h>

#include "hone/dsl/settings.hpp"
#include "support/text.hpp"

namespace hone::cli {

/// The arguments are as in a TuneResult.
inline std::string checks_text(const std::string& reference, const std::optional<Settings>& config,
                               const std::vector<std::string>& compared) {
  if (reference == "none") return "outputs were not checked";
  const std::string with =
      reference == "host" ? "outputs were checked against the reference"
      : reference == "plan"
          ? "outputs were checked against the reference plan"
          : "there is no reference, so outputs were checked against those of " +
                (reference == "config" && config ? to_string(*config) : "the default config");
  return fmt::format("{} (compared: {})", with, detail::join(compared));
}

inline std::string scalars_text(const Settings& scalars) {
  return fmt::format("scalars: {} (made up, unless the workload's `inputs` sets them)",
                     to_string(scalars));
}

}  // namespace hone::cli
