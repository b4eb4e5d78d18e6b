#pragma once

// The observers by name, and their metrics.

#include <string>
#include <vector>

namespace hone::detail {

inline constexpr std::string_view energy_observer = "energy", counters_observer = "counters",
                                  error_observer = "error", resources_observer = "resources";

/// Such a name is an observer of that one metric.
inline bool is_cupti_metric(std::string_view name) { return name.find("__") != std::string::npos; }

/// Whether it takes far longer than a trial.
inline bool is_costly(std::string_view observer) {
  return observer != error_observer && observer != resources_observer;
}

/// Throws UsageError, with the valid names, if there is no such observer.
std::vector<std::string> metrics_of(const std::string& observer);

/// Empty if no observer has that metric.
std::string observer_of(const std::string& metric);

}  // namespace hone::detail
