#include "tuner/tuning/observers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/observe/observers.hpp"
#include "support/text.hpp"
#include "tuner/tuning/metrics.hpp"

namespace hone::detail {
namespace {

bool has_all_values(const TuneOptions& options, const Trial& trial) {
  return std::ranges::all_of(objectives_of(options),
                             [&](const Objective& own) { return has_value(own, trial); });
}

[[noreturn]] void throw_unobserved(const Job& job) {
  throw Error(
      fmt::format("{} cannot be tuned for, since {}", join_names(objectives_of(job.options)),
                  job.unobserved.empty()
                      ? "it is NaN, or this device does not report it"
                      : join(job.unobserved, [](const auto& own) { return own.second; }, "; ")));
}

}  // namespace

void complete_objectives(TuneOptions& options, const Workload& workload,
                         const DynamicSpace& space) {
  check_metrics(options, space);
  for (const auto& [name, cost, maximize] : objectives_of(options)) {
    if (cost || name == "time_us" ||
        std::ranges::count(options.metrics, name, &TuneOptions::Metric::name) > 0)
      continue;
    const bool is_parameter = std::ranges::count(space.parameters, name, &Parameter::name) > 0;
    const bool has_judge = !workload.model().judged.empty();
    std::string observer = observer_of(name);
    if (is_parameter || (has_judge && observer == error_observer)) observer.clear();
    if (!observer.empty()) options.observe.push_back(observer);
    // A judge's metrics are known only once it has spoken.
    if (!observer.empty() || has_judge) continue;
    throw UsageError(fmt::format(
        "the objective needs a cost function, or the name of a metric, and '{}' is none", name));
  }
  std::ranges::sort(options.observe);
  options.observe.erase(std::ranges::unique(options.observe).begin(), options.observe.end());
  if (!options.pareto.empty()) options.objective = options.pareto.front();
}

void open_observers(Job& job) {
  job.observers = job.options.observe;
  if (!job.options.verify && std::ranges::count(job.observers, error_observer) > 0)
    job.note({{std::string(error_observer), "without verification there is no reference"}});
  if (std::vector<std::string> costly = costly_observers(job); !costly.empty())
    job.evaluate({{.task = Task::observe, .observers = std::move(costly)}});
  for (const Objective& objective : objectives_of(job.options)) {
    if (job.unobserved.contains(observer_of(objective.name)) &&
        std::ranges::count(job.options.metrics, objective.name, &TuneOptions::Metric::name) == 0)
      throw_unobserved(job);
  }
  std::erase_if(job.observers,
                [&](const std::string& own) { return job.unobserved.contains(own); });
}

std::vector<std::string> costly_observers(const Job& job) {
  std::vector<std::string> costly;
  std::ranges::copy_if(job.observers, std::back_inserter(costly), is_costly);
  return costly;
}

bool needs(const Job& job, const Trial& trial, std::span<const std::string> observers) {
  if (observers.empty() || !trial.time() || !job.options.objective) return false;
  // Any number will do for the others.
  Trial seen = trial;
  Settings stand_ins;
  for (const std::string& observer : job.options.observe) {
    for (const std::string& name : metrics_of(observer)) {
      if (trial.metrics.find(name) == nullptr) stand_ins.set(name, double(2 + stand_ins.size()));
    }
  }
  add_observed(job.options, seen, stand_ins);
  return !has_all_values(job.options, unobserved(job.options, std::move(seen), observers));
}

bool is_seen_by(const Trial& trial, std::span<const std::string> observers) {
  return std::ranges::all_of(observers, [&](const std::string& observer) {
    return std::ranges::any_of(metrics_of(observer), [&](const std::string& name) {
      return trial.metrics.find(name) != nullptr;
    });
  });
}

void check_observed(const Job& job, const Trial& trial) {
  if (!has_all_values(job.options, trial)) throw_unobserved(job);
}

}  // namespace hone::detail
