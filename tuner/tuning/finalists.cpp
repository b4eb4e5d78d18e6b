#include "tuner/tuning/finalists.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/clock.hpp"
#include "tuner/tuning/observers.hpp"

namespace hone::detail {
namespace {

constexpr Runs other_data_runs{0, 2, 2};
constexpr int most_thoroughness = 16;

Runs winner_runs(DeviceKind kind, int thoroughness) {
  // A CPU's few threads meet less often, and each run takes longer.
  const double seconds = kind == DeviceKind::gpu ? 0.1 : 0.5;
  return {0, 16, 1000 * thoroughness, seconds * thoroughness};
}

const char* name_of(DataSet set) {
  return set == DataSet::wide ? "on inputs with a wide range" : "in a second run with no reset";
}

std::set<std::size_t> winners(const Podium& podium) {
  if (!podium.best) return {};
  std::set<std::size_t> all{*podium.best, podium.general.value_or(*podium.best)};
  all.insert(podium.front.begin(), podium.front.end());
  return all;
}

}  // namespace

std::string Finalists::invite(const Settings& config) {
  const auto point = job_.space.find(config);
  if (!point || job_.space.broken(*point) != nullptr) return "";
  auto [trial, plan] = job_.trace(*point);
  if (!plan) return "";
  std::string key = runner_key(job_, trial);
  if (positions_.try_emplace(key, trials_.size()).second) {
    const bool has_audit = std::ranges::count(plan->stages, audit_stage, &Stage::name) > 0;
    runners_.push_back(
        {job_.order(has_audit ? Task::audit : Task::trial, *point, std::move(*plan), true)});
    runners_.back().order.runs = finalist_runs;
    trials_.push_back(trial);
  }
  return key;
}

std::vector<std::size_t> Finalists::running() const {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < trials_.size(); ++i) {
    if (trials_[i].status == Status::ok) positions.push_back(i);
  }
  return positions;
}

std::size_t Finalists::qualify() {
  data_.use(DataSet::usual);
  std::vector<Order> orders;
  for (std::size_t i = qualified_; i < runners_.size(); ++i) orders.push_back(runners_[i].order);
  std::size_t failed = 0;
  for (const Evaluation& evaluation : job_.evaluate(std::move(orders))) {
    runners_[qualified_].survey = evaluation.survey;
    job_.record(trials_[qualified_], evaluation);
    failed += trials_[qualified_++].status != Status::ok ? 1 : 0;
  }
  return failed;
}

Order Finalists::race_of(const std::vector<std::size_t>& field) const {
  Order order{0, Task::race, {}, {}, true, 0};
  for (const std::size_t i : field) {
    order.plans.push_back(runners_[i].order.plans[0]);
    order.references.push_back(runners_[i].order.references[0]);
  }
  return order;
}

void Finalists::race() {
  for (int blameless = 0; !running().empty();) {
    const std::vector<std::size_t> field = running();
    const Evaluation result = job_.evaluate({race_of(field)})[0];
    if (result.status == Status::ok) {
      for (std::size_t i = 0; i < field.size(); ++i) job_.set_time(trials_[field[i]], result, i);
      return;
    }
    if (result.culprit || field.size() == 1) {
      job_.record(trials_[field[result.culprit.value_or(0)]], result);
      continue;
    }
    // A crash names nobody, so each runs the same course alone.
    for (const std::size_t i : field) {
      if (const Evaluation own = job_.evaluate({race_of({i})})[0]; own.status != Status::ok)
        job_.record(trials_[i], own);
    }
    if (running() != field || ++blameless < 3) continue;
    throw Error(fmt::format(
        "the final failed three times ({}), and none of its configs fails alone, so a kernel "
        "has a race or the device is unsound: {}",
        to_string(result.status), result.message));
  }
}

std::size_t Finalists::observe() {
  const std::vector<std::string> costly = costly_observers(job_);
  std::size_t failed = 0;
  for (const std::size_t i : running()) {
    if (costly.empty() || std::exchange(runners_[i].is_observed, true)) continue;
    job_.record_observation(trials_[i],
                            job_.evaluate({job_.observation(trials_[i].config, costly, true)})[0]);
    failed += trials_[i].status != Status::ok ? 1 : 0;
  }
  return failed;
}

/// Each run's outputs have to come to this process, so there are far fewer than in the worker.
bool Finalists::satisfies_judge(std::size_t runner) {
  constexpr int least_runs = 4;
  const Order& own = runners_[runner].order;
  if (own.returned.empty()) return true;
  const Runs runs = winner_runs(job_.device.kind, thoroughness_);
  const double end = now() + runs.seconds;
  for (int i = 0; i < least_runs || (i < runs.most && now() < end); ++i) {
    Order order = Job::verification(own.plans[0], own.references[0], {i, 1, 1});
    order.returned = own.returned;
    Trial again = trials_[runner];
    job_.judge(again, job_.evaluate({std::move(order)})[0]);
    if (again.status == Status::ok) continue;
    trials_[runner] = std::move(again);
    return false;
  }
  return true;
}

std::size_t Finalists::confirm(const Podium& podium) {
  std::size_t failed = 0;
  for (const std::size_t i : winners(podium)) {
    if (std::exchange(runners_[i].is_confirmed, true)) continue;
    const Order& own = runners_[i].order;
    const Evaluation result = job_.evaluate({Job::verification(
        own.plans[0], own.references[0], winner_runs(job_.device.kind, thoroughness_))})[0];
    if (result.status != Status::ok) job_.record(trials_[i], result);
    if (result.status == Status::ok && satisfies_judge(i)) continue;
    thoroughness_ = std::min(4 * thoroughness_, most_thoroughness);
    ++failed;
  }
  return failed;
}

std::size_t Finalists::try_other_data(const std::string& yardstick) {
  std::size_t failed = 0;
  for (const DataSet set : data_.others()) {
    const auto found = positions_.find(yardstick);
    const bool works = found != positions_.end() && trials_[found->second].status == Status::ok;
    if (!works && data_.needs_stand_in(set)) given_up_.insert(set);
    if (!given_up_.contains(set))
      failed += try_on(set, works ? std::optional(found->second) : std::nullopt);
  }
  return failed;
}

void Finalists::give_up(DataSet set, const std::string& reason) {
  given_up_.insert(set);
  if (!reason.empty())
    job_.warn(fmt::format("configs are not checked {}, since {}", name_of(set), reason));
}

std::vector<Evaluation> Finalists::verify_on(DataSet set, const std::vector<std::size_t>& field) {
  std::vector<Order> orders;
  for (const std::size_t i : field) {
    const Order& own = runners_[i].order;
    runners_[i].faced.insert(set);
    orders.push_back(Job::verification(
        own.plans[0], data_.needs_stand_in(set) ? 0 : own.references[0], other_data_runs));
  }
  return job_.evaluate(std::move(orders));
}

/// Why the reference's outputs for this set prove nothing, or "".
std::string Finalists::why_void(DataSet set, std::size_t runner, const Evaluation& result) const {
  const Survey &usual = runners_[runner].survey, &here = result.survey;
  const char* reference = data_.needs_stand_in(set) ? "the default config" : "the reference";
  if (result.reference_failed)
    return fmt::format("{} fails there ({}): {}", reference, to_string(result.status),
                       result.message);
  if (here.nans + here.infinities > usual.nans + usual.infinities)
    return fmt::format("{} gives NaNs or infinities there", reference);
  if (usual.first_unsteady.empty() && !here.first_unsteady.empty())
    return fmt::format("{} is unsteady there: {}", reference, here.first_unsteady);
  return "";
}

std::size_t Finalists::try_on(DataSet set, std::optional<std::size_t> yardstick) {
  std::vector<std::size_t> field = running();
  std::erase_if(field, [&](std::size_t i) { return runners_[i].faced.contains(set); });
  if (field.empty()) return 0;
  const std::string failure =
      data_.use(set, data_.needs_stand_in(set) ? runners_[*yardstick].order.plans.data() : nullptr);
  if (!failure.empty()) {
    give_up(set, "the workload's host code fails there: " + failure);
    return 0;
  }

  std::vector<std::pair<std::size_t, Evaluation>> failures;
  const auto judge = [&](std::size_t i, const Evaluation& result) {
    if (!why_void(set, i, result).empty()) return;
    if (result.status != Status::ok) return void(failures.emplace_back(i, result));
    runners_[i].passed.insert(set);
  };
  const auto first_failure = [&] {
    const auto& [i, result] = failures.front();
    return fmt::format("{} fails there ({}): {}", to_string(trials_[i].config),
                       to_string(result.status), result.message);
  };
  // It goes alone, so that the others are spared a set that proves nothing.
  if (yardstick && std::erase(field, *yardstick) > 0) {
    const Evaluation result = verify_on(set, {*yardstick})[0];
    if (const std::string reason = why_void(set, *yardstick, result); !reason.empty()) {
      // That the right answer overflows is nobody's fault. That a config does may be.
      const bool is_by_config = !job_.references.configs.empty() && set == DataSet::wide;
      give_up(set, is_by_config || result.reference_failed ? reason : "");
      return 0;
    }
    judge(*yardstick, result);
    // A workload need not be meant for large numbers.
    if (set == DataSet::wide && !failures.empty()) {
      give_up(set, "the default config " + first_failure());
      return 0;
    }
  }
  const std::vector<Evaluation> results = verify_on(set, field);
  for (std::size_t i = 0; i < field.size(); ++i) judge(field[i], results[i]);

  const auto has_passed = [&](const Runner& runner) { return runner.passed.contains(set); };
  if (!failures.empty() && std::ranges::none_of(runners_, has_passed)) {
    give_up(set, "no finalist passes that: " + first_failure());
    return 0;
  }
  for (auto& [i, result] : failures) {
    result.message = fmt::format("{}, {}", name_of(set), result.message);
    job_.record(trials_[i], result);
  }
  return failures.size();
}

bool Finalists::have_proved(const Podium& podium) const {
  const auto has_proved = [&](std::size_t i) {
    return runners_[i].is_confirmed && std::ranges::all_of(data_.others(), [&](DataSet set) {
             return given_up_.contains(set) || runners_[i].faced.contains(set);
           });
  };
  return podium.best && std::ranges::all_of(winners(podium), has_proved);
}

void Finalists::describe_best(Podium& podium) const {
  const Runner& best = runners_[podium.best.value()];
  for (const Kernel& kernel : best.order.plans[0].kernels) podium.kernels.push_back(kernel.source);
  podium.survey = best.survey;
  podium.passed = {best.passed.begin(), best.passed.end()};
}

}  // namespace hone::detail
