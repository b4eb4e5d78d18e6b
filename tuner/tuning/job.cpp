#include "tuner/tuning/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/describe/workload.hpp"
#include "runtime/compile/misuse.hpp"
#include "runtime/observe/observers.hpp"
#include "support/warn.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/metrics.hpp"

namespace hone::detail {
namespace {

bool is_passed(const PlanData& plan, int slot) {
  return std::ranges::any_of(plan.stages, [&](const Stage& stage) {
    return std::ranges::any_of(stage.launches, [&](const Launch& launch) {
      return std::ranges::count(launch.arguments, slot, &LaunchArgument::slot) > 0;
    });
  });
}

}  // namespace

Point References::values_of(const Point& point) const {
  Point values;
  for (const std::size_t i : parameters) values.push_back(point[i]);
  return values;
}

std::optional<int> References::of(const Point& point) const {
  if (parameters.empty()) return common;
  const auto found = by_values.find(values_of(point));
  return found != by_values.end() ? std::optional(found->second) : std::nullopt;
}

std::pair<Trial, std::optional<PlanData>> Job::trace(const Point& point) const {
  Trial trial{space.config(point)};
  try {
    PlanData plan =
        planner ? planner(trial.config) : make_plan(workload, problem, trial.config, device);
    trial.fingerprint = plan.fingerprint();
    trial.general = plan.general();
    plan.check_limits(device);
    if (!references.of(point))
      throw DeviceError(
          "no config near the default runs with these values, so there is no reference");
    return {std::move(trial), std::move(plan)};
  } catch (const DeviceError& error) {
    trial.status = Status::launch;
    trial.message = error.what();
  } catch (const Error& error) {
    trial.status = Status::compile;
    trial.message = error.what();
  }
  return {std::move(trial), std::nullopt};
}

Order Job::order(Task task, const Point& point, PlanData plan, bool as_production) {
  Order result{++tickets,     task, {}, {references.of(point).value_or(no_reference)},
               as_production, 0};
  if (is_live) result.config = space.config(point);
  if (options.verify && (task == Task::trial || task == Task::audit)) {
    std::ranges::copy_if(workload.model().judged, std::back_inserter(result.returned),
                         [&](int slot) { return is_passed(plan, slot); });
  }
  if (task == Task::trial || task == Task::audit) {
    std::ranges::copy_if(
        observers, std::back_inserter(result.observers), [&](const std::string& name) {
          return !is_costly(name) || (options.observe_every_trial && !as_production);
        });
  }
  result.plans.push_back(std::move(plan));
  return result;
}

Order Job::observation(const Settings& config, std::vector<std::string> taken, bool as_production) {
  const Point point = *space.find(config);
  Order result = order(Task::observe, point, *trace(point).second, as_production);
  result.observers = std::move(taken);
  return result;
}

void Job::record_observation(Trial& trial, const Evaluation& evaluation) const {
  if (evaluation.status != Status::ok) return record(trial, evaluation);
  add_observed(options, trial, evaluation.observed.metrics);
  derive_metrics(options, trial);
}

void Job::note(const std::vector<Unobserved>& missing) {
  for (const auto& [observer, cause, is_misuse] : missing) {
    if (is_misuse) throw UsageError(cause);
    const auto [entry, is_new] = unobserved.try_emplace(
        observer, fmt::format("the observer {} is left out: {}", observer, cause));
    if (is_new) warn(entry->second);
  }
}

Order Job::verification(PlanData plan, int reference, const Runs& runs) {
  Order result{0, Task::verify, {}, {reference}, true, 0, runs};
  result.plans.push_back(std::move(plan));
  return result;
}

void Job::judge(Trial& trial, const Evaluation& evaluation) const {
  trial.status = evaluation.status;
  trial.message = evaluation.message;
  trial.timeout_seconds = limit_on(trial, options);
  if (evaluation.outputs.empty()) return;
  Judgement judgement = workload.model().judge(trial.config, evaluation.outputs);
  trial.metrics = checked_metrics(judgement.metrics);
  trial.message = std::move(judgement.fault);
  if (!trial.message.empty()) trial.status = Status::wrong;
}

void Job::set_time(Trial& trial, const Evaluation& evaluation, std::size_t plan) const {
  trial.timing = evaluation.timings.at(plan);
  trial.where = evaluation.where;
  if ((options.on_trial || !options.metrics.empty()) && plan < evaluation.runs_us.size())
    trial.runs_us = evaluation.runs_us[plan];
  derive_metrics(options, trial);
}

void Job::record(Trial& trial, const Evaluation& evaluation) const {
  judge(trial, evaluation);
  trial.timing = {};
  trial.resources = evaluation.resources;
  trial.effort = evaluation.effort;
  trial.where = evaluation.where;
  add_observed(options, trial, evaluation.observed.metrics);
  if (!evaluation.timings.empty()) set_time(trial, evaluation, 0);
}

std::optional<double> Job::cost(const Trial& trial) const { return cost_of(options, trial); }

void Job::check_stop() const {
  if (options.should_stop && options.should_stop()) throw Stopped();
}

std::vector<Evaluation> Job::poll(bool may_wait) {
  constexpr double longest_wait_seconds = 0.05;
  check_stop();
  std::vector<Evaluation> finished = evaluator.poll(may_wait ? longest_wait_seconds : 0);
  // What stops the tuning may also be what has made an order fail.
  if (options.should_stop && options.should_stop())
    std::erase_if(finished, [](const Evaluation& e) { return e.status != Status::ok; });
  for (const Evaluation& evaluation : finished) {
    if (const std::string misuse = marked_text(evaluation.message, misuse_mark); !misuse.empty()) {
      throw UsageError(fmt::format("{}: {}", describe(workload, problem), misuse));
    }
    note(evaluation.observed.missing);
    seconds.setup += evaluation.waits.setup;
    seconds.compile += evaluation.waits.compile;
    seconds.verify += evaluation.effort.verify_seconds;
    seconds.measure += evaluation.effort.measure_seconds;
  }
  return finished;
}

std::vector<Evaluation> Job::evaluate(std::vector<Order> orders) {
  const std::uint64_t first = tickets + 1;
  std::vector<Evaluation> evaluations(orders.size());
  std::size_t due = 0;
  for (Order& next : orders) {
    next.ticket = ++tickets;
    due += next.task != Task::compile ? 1 : 0;
    evaluator.submit(std::move(next));
  }
  while (due > 0) {
    for (Evaluation& evaluation : poll()) {
      evaluations.at(evaluation.ticket - first) = std::move(evaluation);
      --due;
    }
  }
  return evaluations;
}

void Job::warn(const std::string& message) const { detail::warn(options.warn, message); }

}  // namespace hone::detail
