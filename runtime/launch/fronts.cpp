#include "runtime/launch/fronts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

using FrontPoint = TunedFront::Point;

std::string objective_in(const LaunchOptions& options) {
  return options.objective.empty() ? "time_us" : options.objective;
}

/// Less is better.
double standing(const FrontPoint& point, const Axis& axis) {
  return (axis.maximize ? -1 : 1) * std::get<double>(point.metrics.at(axis.metric));
}

/// None unless the front was tuned for all that the options name.
std::vector<FrontPoint> ranked_points(const TunedFront& front, const LaunchOptions& options) {
  const auto axis_of = [&](const std::string& metric) {
    return std::ranges::find(front.axes, metric, &Axis::metric);
  };
  const auto objective = axis_of(objective_in(options));
  if (objective == front.axes.end()) return {};
  std::vector<FrontPoint> points = front.points;
  for (const LaunchOptions::Limit& limit : options.limits) {
    const auto axis = axis_of(limit.metric);
    if (axis == front.axes.end()) return {};
    const auto standing_of = [&](const FrontPoint& point) { return standing(point, *axis); };
    const double best = standing_of(std::ranges::min(front.points, {}, standing_of));
    std::erase_if(points, [&](const FrontPoint& point) {
      return (limit.within && standing_of(point) > best + *limit.within * std::abs(best)) ||
             (limit.at_most && std::get<double>(point.metrics.at(limit.metric)) > *limit.at_most);
    });
  }
  std::ranges::stable_sort(points, {},
                           [&](const FrontPoint& own) { return standing(own, *objective); });
  return points;
}

}  // namespace

void check_limits(const LaunchOptions& options) {
  for (const auto& [metric, within, at_most] : options.limits) {
    if (!metric.empty() && (within || at_most) && within.value_or(0) >= 0 &&
        !std::isnan(at_most.value_or(0)))
      continue;
    throw UsageError(fmt::format(
        "the limit on '{}' needs a metric, and a `within` of 0 or more or an `at_most`", metric));
  }
}

bool asks_for_front(const LaunchOptions& options) {
  return objective_in(options) != "time_us" || !options.limits.empty();
}

bool has_firm_limit(const LaunchOptions& options) {
  return std::ranges::any_of(options.limits,
                             [](const auto& limit) { return limit.at_most.has_value(); });
}

std::string describe_wish(const LaunchOptions& options) {
  std::string text = objective_in(options);
  for (const auto& [metric, within, at_most] : options.limits) {
    if (within) text += fmt::format(" with {} within {:g}% of its best", metric, 100 * *within);
    if (at_most) text += fmt::format(" with {} at most {:g}", metric, *at_most);
  }
  return text;
}

std::vector<TunedEntry> picks_from(const TunedFile& file, const LaunchOptions& options) {
  std::vector<TunedEntry> picks;
  if (!asks_for_front(options)) return picks;
  // What was tuned for the objective alone comes first.
  for (const std::size_t axes : {1, 2}) {
    for (const TunedFront& front : file.fronts) {
      if (front.axes.size() != axes) continue;
      for (const FrontPoint& point : ranked_points(front, options))
        picks.push_back(front.entry_of(point));
    }
  }
  return picks;
}

}  // namespace hone::detail
