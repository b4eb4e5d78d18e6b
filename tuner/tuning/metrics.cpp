#include "tuner/tuning/metrics.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "support/text.hpp"
#include "tuner/journal/records.hpp"

namespace hone::detail {
namespace {

/// Strategies compare costs by their ratios, so a cost must be above 0. This keeps the order of all
/// values, and the ratios of those above 0.
double positive_cost(double value, bool maximize) {
  constexpr double small = 1e-30, large = 1e100;
  const double worst = maximize ? -large : large;
  value = std::isnan(value) ? worst : std::clamp(value, -large, large);
  const double root = std::hypot(value, 2 * small);
  const double positive = value >= 0 ? (value + root) / 2 : 2 * small * small / (root - value);
  return maximize ? 1 / positive : positive;
}

}  // namespace

void check_metrics(const TuneOptions& options, const DynamicSpace& space) {
  std::set<std::string> taken{"", "time_us"};
  for (const Parameter& parameter : space.parameters) taken.insert(parameter.name);
  for (const auto& [name, value] : options.metrics) {
    if (!taken.insert(name).second) {
      throw UsageError(fmt::format(
          "a metric needs a name that no parameter or other metric has, and '{}' is not one",
          name));
    }
    if (!value) throw UsageError(fmt::format("the metric '{}' needs a function", name));
  }
}

Settings checked_metrics(const Settings& given) {
  for (const auto& [name, value] : given) {
    if (!std::holds_alternative<double>(value))
      throw UsageError(fmt::format("the metric '{}' is not a real number", name));
  }
  return without_time(given);
}

void derive_metrics(const TuneOptions& options, Trial& trial) {
  if (trial.status != Status::ok || options.metrics.empty()) return;
  TuneOptions::Trial seen = for_caller(trial);
  for (const TuneOptions::Metric& metric : options.metrics) {
    const double value = metric.value(seen);
    seen.metrics.set(metric.name, value);
    trial.metrics.set(metric.name, value);
  }
}

std::optional<double> cost_of(const TuneOptions& options, const Trial& trial) {
  if (!options.objective || !trial.time()) return trial.time();
  const Objective& objective = *options.objective;
  if (!objective.cost) {
    const Setting time = trial.timing.median_us;
    const Setting* value = objective.name == "time_us" ? &time : trial.metrics.find(objective.name);
    if (value != nullptr) return positive_cost(std::get<double>(*value), objective.maximize);
    throw UsageError(fmt::format("the objective '{}' is no metric; valid metrics: {}",
                                 objective.name, join_names(trial.all_metrics())));
  }
  const double value = objective.cost(trial.config, trial.timing.median_us);
  if (value > 0 && std::isfinite(value)) return value;
  throw UsageError(fmt::format("the objective {} must be above 0 and finite, and is not for {}",
                               objective.name, to_string(trial.config)));
}

std::string objective_name(const TuneOptions& options) {
  if (!options.objective) return "";
  const auto& [name, cost, maximize] = *options.objective;
  return maximize ? "1 / (" + name + ")" : name;
}

TuneOptions::Trial for_caller(const Trial& trial, bool reused) {
  const bool works = trial.status == Status::ok;
  return {trial.config,
          std::string(to_string(trial.status)),
          trial.message,
          works ? trial.timing : Timing{},
          works ? trial.runs_us : std::vector<double>{},
          trial.all_metrics(),
          trial.effort.compile_seconds,
          trial.effort.verify_seconds,
          trial.effort.measure_seconds,
          trial.effort.started,
          trial.fingerprint,
          reused};
}

Trial from_caller(const TuneOptions::Trial& given) {
  const auto refuse = [&](const std::string& fault) {
    return UsageError(fmt::format("the trial of {} {}", to_string(given.config), fault));
  };
  const auto* const status = std::ranges::find(status_names, given.status);
  if (status == status_names.end())
    throw refuse("has an unknown status; valid values: " + join(status_names));
  Trial trial{
      .config = given.config,
      .fingerprint = given.fingerprint,
      .status = static_cast<Status>(status - status_names.begin()),
      .message = given.message,
      .timing = given.timing,
      .effort = {given.compile_seconds, given.verify_seconds, given.measure_seconds, given.started},
      .runs_us = given.runs_us};
  if (trial.time() && !(*trial.time() > 0 && std::isfinite(*trial.time())))
    throw refuse("needs a time above 0");
  trial.metrics = checked_metrics(given.metrics);
  return trial;
}

void tell_caller(const TuneOptions& options, const Trial& trial, bool reused) {
  if (options.on_trial) options.on_trial(for_caller(trial, reused));
}

}  // namespace hone::detail
