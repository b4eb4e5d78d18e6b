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

void LiveEvaluator::send(Order order) {
  if (order.task != Task::compile) sent_[order.ticket].order = order;
  workers_.submit(std::move(order));
}

void LiveEvaluator::submit(Order order) {
  if (order.task == Task::race) return void(final_ = std::move(order));
  if ((order.task == Task::trial || order.task == Task::audit) && order.as_production)
    order.runs = admission_runs;
  send(std::move(order));
}

double LiveEvaluator::time_to_beat() const {
  double best = best_us_;
  for (const auto& [ticket, own] : sent_) {
    if (own.first) best = std::min(best, own.first->timings.at(0).median_us);
  }
  return best;
}

void LiveEvaluator::disqualify(const PlanData& plan) {
  const auto is_it = [&, failed = plan.fingerprint()](const std::optional<Entrant>& own) {
    return own && own->plan.fingerprint() == failed;
  };
  if (is_it(next_)) next_.reset();
  if (in_duel_ && (is_it(in_duel_) || is_it(leader_))) {
    race_.reset();
    in_duel_.reset();
  }
  if (!is_it(leader_)) return;
  leader_.reset();
  new_leader_(nullptr);
}

std::optional<Evaluation> LiveEvaluator::take(Evaluation evaluation) {
  const auto found = sent_.find(evaluation.ticket);
  auto& [order, first] = found->second;
  const bool may_challenge = has_challengers_ && order.task == Task::trial &&
                             !order.as_production && order.returned.empty();
  if (evaluation.status != Status::ok) {
    if (order.plans.size() == 1 || evaluation.culprit)
      disqualify(order.plans.at(evaluation.culprit.value_or(0)));
  } else if (first) {
    evaluation = std::move(*first);
    if (const double time = evaluation.timings.at(0).median_us; time < best_us_) {
      best_us_ = time;
      next_ = {order.config, order.plans[0]};
    }
  } else if (may_challenge && evaluation.timings.at(0).median_us < time_to_beat()) {
    first = std::move(evaluation);
    if (std::ranges::count(order.plans[0].stages, audit_stage, &Stage::name) > 0)
      order.task = Task::audit;
    order.as_production = order.is_urgent = true;
    order.best_us = 0;
    order.runs = admission_runs;
    workers_.submit(order);
    return std::nullopt;
  }
  sent_.erase(found);
  return evaluation;
}

bool LiveEvaluator::start_race(std::span<const PlanData> plans) {
  if (!resources_.make_room_for(plans)) return false;
  std::vector<std::shared_ptr<Contender>> field;
  for (const PlanData& plan : plans) field.push_back(resources_.contender(plan));
  race_.emplace(live_, resources_, allowance_, std::move(field));
  return true;
}

void LiveEvaluator::advance_duel() {
  if (!in_duel_ && next_) {
    const std::array plans{leader_ ? leader_->plan : incumbent_, next_->plan};
    if (plans[0].fingerprint() != plans[1].fingerprint() && start_race(plans)) in_duel_.swap(next_);
    next_.reset();
  }
  if (!in_duel_) return;
  const LiveRace::State state = race_->advance();
  if (state == LiveRace::State::running) return;
  if (state == LiveRace::State::over &&
      wins_duel(Timing::of(race_->laps()[1]), Timing::of(race_->laps()[0]))) {
    leader_ = std::move(in_duel_);
    new_leader_(&*leader_);
  }
  race_.reset();
  in_duel_.reset();
}

/// A race that the program cannot hold is left to the worker.
std::optional<Evaluation> LiveEvaluator::advance_final() {
  // During a duel it is the worker that pauses for what the laps have cost. Now it has no work.
  if (allowance_.pause() > 0) return std::nullopt;
  const auto state =
      race_ || start_race(final_->plans) ? race_->advance() : LiveRace::State::given_up;
  if (state == LiveRace::State::running) return std::nullopt;
  Evaluation result{.ticket = final_->ticket, .where = live_.device.id()};
  if (race_) result.runs_us = race_->laps();
  race_.reset();
  Order order = *std::exchange(final_, std::nullopt);
  if (state == LiveRace::State::given_up) {
    send(std::move(order));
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
  advance_duel();
  if (auto result = final_ && !in_duel_ && !next_ ? advance_final() : std::nullopt)
    finished.push_back(std::move(*result));
  return finished;
}

void LiveEvaluator::cancel() {
  workers_.cancel();
  sent_.clear();
}

void LiveEvaluator::end() noexcept {
  workers_.end();
  sent_.clear();
  race_.reset();
  in_duel_ = next_ = std::nullopt;
  final_.reset();
}

}  // namespace hone::detail
