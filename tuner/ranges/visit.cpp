#include "tuner/ranges/visit.hpp"

#include <fmt/format.h>

#include "dsl/describe/workload.hpp"
#include "runtime/measure/timer.hpp"
#include "runtime/verify/verify.hpp"
#include "support/hash.hpp"
#include "tuner/tuning/failures.hpp"
#include "tuner/tuning/finalists.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/references.hpp"

namespace hone::detail {
namespace {

/// The rest of the time is left for the checks of the result.
constexpr double searching_share = 0.9, abandoning_share = 0.93;
constexpr std::int64_t usual_trials_per_config = 250, refresh_trials_per_config = 10;
constexpr double no_time_known = 1e30;

TuneOptions warning_through(RangeWork& work) {
  TuneOptions options = work.options;
  options.warn = [&work](const std::string& message) { work.warn(message); };
  return options;
}

}  // namespace

std::optional<std::int64_t> RangeWork::budget() const {
  if (options.budget || (options.seconds && !options.refresh)) return options.budget;
  return domain.range.max_configs *
         (options.refresh ? refresh_trials_per_config : usual_trials_per_config);
}

double RangeWork::progress() const {
  return std::max(budget() ? double(evidence.trials) / double(*budget()) : 0,
                  options.seconds ? elapsed() / (searching_share * *options.seconds) : 0);
}

Conditions RangeWork::conditions_of(const Settings& problem) const {
  // Hashing the data would take as long as timing on it.
  const Tolerance tolerance = options.tolerance.value_or(Tolerance{-1, -1});
  Hasher inputs;
  inputs << reference_fingerprint(workload, problem, device, {options.verify})
         << fmt::format("{} {}", tolerance.absolute, tolerance.relative);
  const DynamicSpace space = workload.space(problem, device);
  return {workload.name(),
          problem,
          device,
          setup.target.toolchain,
          setup.target.driver,
          std::string(to_string(cache_state_for(device, options.cache))),
          std::string(range_mark) + inputs.digest(),
          space.config(space.default_point()),
          work_of(workload, problem)};
}

JournalWriter RangeWork::writer_for(const Settings& problem) {
  const Conditions conditions = conditions_of(problem);
  return {journal, conditions, !described.insert(conditions.id()).second,
          options.journal.empty() ? [this](const std::string& text) { warn(text); } : Warn()};
}

void RangeWork::compile_ahead(const Sizes& sizes, std::span<const int> configs, bool to_verify) {
  // A processor times nothing while it compiles.
  if (device.kind == DeviceKind::cpu) return;
  const Settings problem = domain.problem(sizes);
  const DynamicSpace space = workload.space(problem, device);
  for (const int config : configs) {
    if (!valid_point(space, evidence.configs[config].settings)) continue;
    try {
      setup.evaluator.submit({.task = Task::compile,
                              .plans = {evidence.plan_of(config, problem)},
                              .as_production = to_verify,
                              .is_for_later_problem = true});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its trial reports that.
    }
  }
}

void RangeWork::warn(const std::string& message) {
  if (warnings_.insert(message).second) detail::warn(options.warn, message);
}

Visit::Visit(RangeWork& work, Sizes sizes)
    : work_(work),
      evidence_(work.evidence),
      sizes_(std::move(sizes)),
      options_(warning_through(work)),
      job_{work.workload,
           work.domain.problem(sizes_),
           work.device,
           options_,
           work.workload.space(work.domain.problem(sizes_), work.device),
           work.setup.evaluator},
      data_(job_, argument_slots(job_.workload, job_.problem),
            {cache_state_for(work.device, options_.cache),
             options_.timeout_seconds,
             {},
             compile_limit(options_)},
            {}) {
  job_.planner = [this](const Settings& config) {
    return evidence_.plan_of(evidence_.number_of(config), job_.problem);
  };
  DynamicSpace correct = job_.space;
  std::erase_if(correct.constraints, [](const Constraint& own) { return !own.required; });
  choose_references(job_, SearchSpace(std::move(correct)), data_.host(), [] {});
}

std::size_t Visit::sample() { return evidence_.sample_at(sizes_); }

bool Visit::has_budget() const {
  return evidence_.trials + std::ssize(pending_) < work_.budget().value_or(INT64_MAX);
}

/// However short the time, one config is measured.
bool Visit::is_overdue() const {
  return options_.seconds && work_.elapsed() > abandoning_share * *options_.seconds &&
         evidence_.trials > std::ssize(evidence_.failures);
}

void Visit::start(const Point& point) {
  const int number = evidence_.number_of(job_.space.config(point));
  if (evidence_.samples[sample()].times.contains(number) || !started_.insert(number).second) return;
  auto [trial, plan] = job_.trace(point);
  if (evidence_.configs[number].is_barred) {
    if (search_) search_->report(point, std::nullopt);
    return;
  }
  if (!plan) return conclude(point, trial);
  Order order = job_.order(Task::trial, point, std::move(*plan), false);
  order.best_us = std::min(evidence_.samples[sample()].best_time(), no_time_known);
  pending_.emplace(order.ticket, std::pair(point, std::move(trial)));
  job_.evaluator.submit(std::move(order));
}

void Visit::take(const std::vector<Evaluation>& evaluations) {
  for (const Evaluation& evaluation : evaluations) {
    auto [point, trial] = std::move(pending_.extract(evaluation.ticket).mapped());
    job_.record(trial, evaluation);
    conclude(point, trial);
  }
}

void Visit::conclude(const Point& point, const Trial& trial) {
  if (!journal_) journal_.emplace(work_.writer_for(job_.problem));
  journal_->add(trial);
  evidence_.add(trial, sizes_, sample());
  if (search_) search_->report(point, trial.time());
  if (!options_.progress) return;
  const double share = std::clamp(work_.progress(), 1e-3, 1.0);
  options_.progress({.tried = evidence_.trials,
                     .failed = std::ssize(evidence_.failures),
                     .total = work_.budget(),
                     .seconds_left = work_.elapsed() * (1 - share) / share});
}

void Visit::time(std::span<const int> configs, bool regardless) {
  for (const int config : configs) {
    if (!regardless && (!has_budget() || is_overdue())) return;
    if (const auto point = valid_point(job_.space, evidence_.configs[config].settings))
      start(*point);
    take(job_.poll(false));
  }
}

void Visit::search(const SearchSpace& space, const std::vector<Prior>& priors, double progress,
                   std::int64_t least) {
  // A strategy that is told of no end goes on for as long as it is asked.
  constexpr std::size_t many = 2000;
  search_.emplace(find_strategy(options_.strategy, options_.strategies),
                  SearchSetup{space, random_bits(options_.seed, evidence_.trials), many, priors});
  for (const auto& [config, time] : evidence_.samples[sample()].times) {
    if (const auto point = job_.space.find(evidence_.configs[config].settings))
      search_->report(*point, std::isfinite(time) ? std::optional(time) : std::nullopt);
  }
  const auto window = std::size_t(std::min<std::int64_t>(least, job_.evaluator.capacity()) + 1);
  for (std::int64_t proposed = 0; has_budget() && !is_overdue();) {
    if (proposed >= least && work_.progress() >= progress) return;
    const auto point = pending_.size() < window ? search_->propose() : std::nullopt;
    if (!point && pending_.empty()) return;
    if (point) start(*point);
    proposed += point ? 1 : 0;
    take(job_.poll(!point));
  }
}

void Visit::finish(bool regardless) {
  search_.reset();
  while (!pending_.empty() && (regardless || !is_overdue())) take(job_.poll());
  if (!std::exchange(pending_, {}).empty()) job_.evaluator.cancel();
}

std::vector<std::string> Visit::verify(std::span<const int> configs, bool on_other_data) {
  Finalists finalists(job_, data_);
  for (const int config : configs) finalists.invite(evidence_.configs[config].settings);
  const std::size_t count = finalists.trials().size();
  const std::string yardstick =
      on_other_data ? finalists.invite(job_.space.config(job_.space.default_point())) : "";
  finalists.qualify();
  if (on_other_data) finalists.try_other_data(yardstick);
  Podium podium;
  for (std::size_t i = 0; i < count; ++i) {
    const Trial& trial = finalists.trials()[i];
    evidence_.add(trial, sizes_, std::nullopt);
    if (trial.status == Status::ok) podium.best = i;
  }
  if (!podium.best) return {};
  finalists.describe_best(podium);
  std::vector<std::string> names;
  names.reserve(podium.passed.size());
  for (const DataSet set : podium.passed) names.push_back(enumerator_names<DataSet>()[int(set)]);
  return names;
}

}  // namespace hone::detail
