#include "tuner/online/live_evaluator.hpp"

#include <algorithm>
#include <cmath>

namespace hone::detail {
namespace {

/// What a config faces after a trial's own two runs, before it sees any of the program's buffers.
constexpr Runs admission_runs{2, 14, 14, 0, true};
/// The device is what holds such a search up, so more would only be proposed with less knowledge.
constexpr int most_in_flight = 8;
constexpr double poll_seconds_in_race = 0.002;

bool wins_duel(const Timing& challenger, const Timing& leader) {
  constexpr double least_gain = 0.005;
  const double noise = std::hypot(challenger.spread_us / std::sqrt(challenger.repeats),
                                  leader.spread_us / std::sqrt(leader.repeats));
  return challenger.median_us < (1 - least_gain) * leader.median_us - noise;
}

}  // namespace

int LiveEvaluator::capacity() const { return std::min(workers_.capacity(), most_in_flight); }

void LiveEvaluator::begin(const HostData& data, const Rules& rules) {
  // An argument that is updated gets a test that only the final holds.
  has_challengers_ = std::ranges::count(data.slots(), Role::in_out, &Slot::role) == 0;
  workers_.begin(data, rules);
}

void LiveEvaluator::submit(Order order) {
  if (order.task == Task::race) {
    race_.reset();
    duel_ = next_duel_ = std::nullopt;
    start_race(order.plans, {});
    final_ = std::move(order);
    return;
  }
  const bool is_trial = order.task == Task::trial || order.task == Task::audit;
  if (is_trial && order.as_production) order.runs = admission_runs;
  if (is_trial && !order.as_production && has_challengers_ && order.returned.empty())
    trials_[order.ticket].order = order;
  workers_.submit(std::move(order));
}

double LiveEvaluator::time_to_beat() const {
  double best = best_us_;
  for (const auto& [ticket, own] : trials_) {
    if (own.first) best = std::min(best, own.first->timings.at(0).median_us);
  }
  return best;
}

std::optional<Evaluation> LiveEvaluator::take(Evaluation evaluation) {
  const auto found = trials_.find(evaluation.ticket);
  if (found == trials_.end()) return evaluation;
  auto& [order, first] = found->second;
  const bool passes = evaluation.status == Status::ok;
  if (passes && !first && evaluation.timings.at(0).median_us < time_to_beat()) {
    first = std::move(evaluation);
    if (std::ranges::count(order.plans[0].stages, audit_stage, &Stage::name) > 0)
      order.task = Task::audit;
    order.as_production = order.is_urgent = true;
    order.best_us = 0;
    order.runs = admission_runs;
    workers_.submit(order);
    return std::nullopt;
  }
  if (passes && first) {
    evaluation = std::move(*first);
    if (const double time = evaluation.timings.at(0).median_us; time < best_us_) {
      best_us_ = time;
      next_duel_ = std::move(order);
    }
  }
  trials_.erase(found);
  return evaluation;
}

void LiveEvaluator::start_race(const std::vector<PlanData>& plans,
                               std::vector<std::shared_ptr<Contender>> field) {
  for (const PlanData& plan : plans) field.push_back(resources_.contender(plan));
  race_.emplace(live_, resources_, allowance_, std::move(field));
}

void LiveEvaluator::advance_duel() {
  if (!duel_ && next_duel_) {
    duel_ = std::exchange(next_duel_, std::nullopt);
    start_race(duel_->plans, {leader_});
  }
  if (!duel_) return;
  const LiveRace::State state = race_->advance();
  if (state == LiveRace::State::running) return;
  const auto challenger = resources_.contender(duel_->plans[0]);
  if (state == LiveRace::State::over && challenger != leader_ &&
      wins_duel(Timing::of(race_->laps()[1]), Timing::of(race_->laps()[0])))
    winner_(duel_->config, leader_ = challenger);
  race_.reset();
  duel_.reset();
}

/// A race that the program cannot hold is left to the worker.
std::optional<Evaluation> LiveEvaluator::advance_final() {
  const LiveRace::State state = race_->advance();
  if (state == LiveRace::State::running) return std::nullopt;
  Evaluation result{.ticket = final_->ticket, .where = live_.device.id(), .runs_us = race_->laps()};
  race_.reset();
  Order order = *std::exchange(final_, std::nullopt);
  if (state == LiveRace::State::given_up) {
    workers_.submit(std::move(order));
    return std::nullopt;
  }
  for (const std::vector<double>& laps : result.runs_us) result.timings.push_back(Timing::of(laps));
  return result;
}

std::vector<Evaluation> LiveEvaluator::poll(double seconds) {
  std::vector<Evaluation> finished;
  for (Evaluation& evaluation :
       workers_.poll(race_ ? std::min(seconds, poll_seconds_in_race) : seconds)) {
    if (auto own = take(std::move(evaluation))) finished.push_back(std::move(*own));
  }
  if (!final_) {
    advance_duel();
  } else if (auto result = advance_final()) {
    finished.push_back(std::move(*result));
  }
  return finished;
}

void LiveEvaluator::cancel() {
  workers_.cancel();
  trials_.clear();
}

void LiveEvaluator::end() noexcept {
  workers_.end();
  trials_.clear();
  race_.reset();
  duel_ = next_duel_ = final_ = std::nullopt;
}

}  // namespace hone::detail
