#pragma once

#include "hone/dsl/workload.hpp"

namespace hone::detail {

/// Departures from the way that a workload is verified by itself.
struct Verification {
  bool enabled = true;
  std::optional<Tolerance> tolerance;
  /// For a workload with no reference: the config that stands in for the default one.
  std::optional<Settings> reference_config;
};

}  // namespace hone::detail
