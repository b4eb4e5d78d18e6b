#include "runtime/observe/observers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "runtime/observe/counters.hpp"
#include "runtime/observe/energy.hpp"
#include "support/text.hpp"

namespace hone::detail {
namespace {

constexpr std::array observer_names{energy_observer, counters_observer, error_observer,
                                    resources_observer};

}  // namespace

std::vector<std::string> metrics_of(const std::string& observer) {
  if (observer == energy_observer) return {energy_metrics.begin(), energy_metrics.end()};
  if (observer == error_observer) return {"relative_error", "max_abs_error"};
  if (observer == resources_observer)
    return {"registers", "shared_bytes", "spill_bytes", "occupancy"};
  if (is_cupti_metric(observer)) return {observer};
  if (observer != counters_observer) {
    throw UsageError(fmt::format(
        "there is no observer '{}'; valid names: {}, or a metric of CUPTI such as dram__bytes.sum",
        observer, fmt::join(observer_names, ", ")));
  }
  std::vector<std::string> names;
  for (const CounterName& name : counter_names()) {
    if (names.empty() || names.back() != name.metric) names.emplace_back(name.metric);
  }
  return names;
}

std::string observer_of(const std::string& metric) {
  for (const std::string_view observer : observer_names) {
    if (std::ranges::count(metrics_of(std::string(observer)), metric) > 0)
      return std::string(observer);
  }
  const auto fits = [](char c) { return is_word_character(c) || c == '.'; };
  return is_cupti_metric(metric) && metric.find('.') != std::string::npos &&
                 std::ranges::all_of(metric, fits)
             ? metric
             : "";
}

}  // namespace hone::detail
