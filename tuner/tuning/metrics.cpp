#include "tuner/tuning/metrics.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "runtime/observe/observers.hpp"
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

Settings as_metrics(const Resources& used) {
  Settings metrics;
  if (used.registers) metrics.set("registers", double(*used.registers));
  if (used.shared_bytes) metrics.set("shared_bytes", double(*used.shared_bytes));
  if (used.spill_bytes) metrics.set("spill_bytes", double(*used.spill_bytes));
  if (used.occupancy) metrics.set("occupancy", *used.occupancy);
  return metrics;
}

/// A parameter, or a metric of the caller's, keeps its name.
std::vector<std::string> observed_names(const TuneOptions& options, const Trial& trial,
                                        std::span<const std::string> observers) {
  std::vector<std::string> names;
  for (const std::string& observer : observers) {
    for (std::string& name : metrics_of(observer)) {
      if (trial.config.find(name) == nullptr &&
          std::ranges::count(options.metrics, name, &TuneOptions::Metric::name) == 0)
        names.push_back(std::move(name));
    }
  }
  return names;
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

void add_observed(const TuneOptions& options, Trial& trial, const Settings& observed) {
  if (options.observe.empty()) return;
  const Settings used = as_metrics(trial.resources);
  for (const std::string& name : observed_names(options, trial, options.observe)) {
    const Setting* value = used.find(name) != nullptr ? used.find(name) : observed.find(name);
    if (value != nullptr) trial.metrics.set(name, *value);
  }
}

void derive_metrics(const TuneOptions& options, Trial& trial) {
  if (trial.status != Status::ok || options.metrics.empty()) return;
  TuneOptions::Trial seen = for_caller(trial);
  std::vector<std::string> lacking = observed_names(options, trial, options.observe);
  std::erase_if(lacking,
                [&](const std::string& name) { return seen.metrics.find(name) != nullptr; });
  const auto value_with = [&](const TuneOptions::Metric& metric, double stand_in) {
    for (const std::string& name : lacking) seen.metrics.set(name, stand_in);
    return metric.value(seen);
  };
  for (const TuneOptions::Metric& metric : options.metrics) {
    const double value = value_with(metric, std::nan(""));
    // A comparison hides a NaN.
    if (!lacking.empty() && (std::isnan(value) || value_with(metric, 1e-30) != value ||
                             value_with(metric, 1e30) != value)) {
      lacking.push_back(metric.name);
      continue;
    }
    seen.metrics.set(metric.name, value);
    trial.metrics.set(metric.name, value);
  }
}

Trial unobserved(const TuneOptions& options, Trial trial, std::span<const std::string> observers) {
  const std::vector<std::string> hidden = observed_names(options, trial, observers);
  if (std::ranges::none_of(
          hidden, [&](const std::string& name) { return trial.metrics.find(name) != nullptr; }))
    return trial;
  for (const auto& [name, value] : std::exchange(trial.metrics, {})) {
    if (std::ranges::count(hidden, name) == 0 &&
        std::ranges::count(options.metrics, name, &TuneOptions::Metric::name) == 0)
      trial.metrics.set(name, value);
  }
  derive_metrics(options, trial);
  return trial;
}

bool has_value(const Objective& objective, const Trial& trial) {
  return trial.time() && (objective.cost || objective.name == "time_us" ||
                          trial.metrics.find(objective.name) != nullptr);
}

std::optional<double> cost_by(const Objective& objective, const TuneOptions& options,
                              const Trial& trial) {
  if (!trial.time()) return std::nullopt;
  if (!objective.cost) {
    constexpr double beyond_any = 1e140;
    const Setting time = trial.timing.median_us;
    const Setting* value = objective.name == "time_us" ? &time : trial.metrics.find(objective.name);
    if (value != nullptr) return positive_cost(std::get<double>(*value), objective.maximize);
    if (std::ranges::count(options.metrics, objective.name, &TuneOptions::Metric::name) > 0 ||
        std::ranges::count(observed_names(options, trial, options.observe), objective.name) > 0)
      return beyond_any * trial.timing.median_us;
    throw UsageError(fmt::format("the objective '{}' is no metric; valid metrics: {}",
                                 objective.name, join_names(trial.all_metrics())));
  }
  const double value = objective.cost(trial.config, trial.timing.median_us);
  if (value > 0 && std::isfinite(value)) return value;
  throw UsageError(fmt::format("the objective {} must be above 0 and finite, and is not for {}",
                               objective.name, to_string(trial.config)));
}

std::optional<double> cost_of(const TuneOptions& options, const Trial& trial) {
  return options.objective ? cost_by(*options.objective, options, trial) : trial.time();
}

std::vector<Objective> objectives_of(const TuneOptions& options) {
  return options.pareto.empty() && options.objective ? std::vector{*options.objective}
                                                     : options.pareto;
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
