#include "tuner/tuning/second_round.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "runtime/observe/observers.hpp"
#include "support/clock.hpp"
#include "tuner/search/features.hpp"
#include "tuner/tuning/front.hpp"
#include "tuner/tuning/metrics.hpp"
#include "tuner/tuning/observers.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_contestants = 1024;
constexpr std::size_t least_observed = 3, most_observed = 200, most_observed_without_time = 32;
/// How far the logarithm of a cost over the time is taken to vary, ahead of any evidence.
constexpr double usual_variation = 0.1;
/// What one config may differ by, however like the others it looks.
constexpr double own_variation = 0.02;
/// In standard deviations.
constexpr double optimism = 2;
/// A gain below this is not worth an observation.
constexpr double least_gain = 0.003;
/// A model of fewer observations is not trusted to rule out any but the hopeless.
constexpr std::size_t trusted_observations = 8;
constexpr double hopeless_gain = -0.3;
constexpr std::size_t most_variants_counted = 12;

class SecondRound {
 public:
  SecondRound(Job& job, std::vector<Trial>& trials, JournalWriter& journal)
      : job_(job), trials_(trials), journal_(journal) {}

  void find_winners(const std::vector<std::string>& observers, std::optional<double> seconds) {
    enter_contestants(observers);
    const double end = now() + seconds.value_or(HUGE_VAL);
    while (!waiting_.empty() &&
           seen_.size() < (seconds ? most_observed : most_observed_without_time)) {
      if (seen_.size() >= least_observed && now() > end) return;
      const auto [place, gain] = most_promising();
      if (gain < (seen_.size() < trusted_observations ? hopeless_gain : least_gain)) return;
      const std::size_t chosen = waiting_[place];
      waiting_.erase(waiting_.begin() + std::ptrdiff_t(place));
      observe(trials_[chosen], observers);
      if (!trials_[chosen].time()) continue;
      check_observed(job_, trials_[chosen]);
      seen_.push_back(chosen);
    }
  }

  /// A variant is a value of a parameter that has names for values.
  void count_variants() {
    const std::vector<std::string> counters{std::string(counters_observer)};
    std::set<std::string> variants;
    std::size_t counted = 0;
    for (const std::size_t i : by_time()) {
      bool is_new = false;
      for (const auto& [name, value] : trials_[i].config) {
        if (std::holds_alternative<std::string>(value))
          is_new |= variants.insert(name + "=" + hone::to_string(value)).second;
      }
      if (!is_new || ++counted > most_variants_counted || is_seen_by(trials_[i], counters))
        continue;
      observe(trials_[i], counters);
    }
  }

 private:
  [[nodiscard]] std::vector<std::size_t> by_time() const {
    std::vector<std::size_t> order(trials_.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t i) { return !trials_[i].time(); });
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return *trials_[i].time(); });
    return order;
  }

  void enter_contestants(const std::vector<std::string>& observers) {
    std::set<std::string> plans;
    for (const std::size_t i : by_time()) {
      if (is_seen_by(trials_[i], observers)) {
        check_observed(job_, trials_[i]);
        seen_.push_back(i);
        plans.insert(trials_[i].fingerprint);
      } else if (waiting_.size() < most_contestants &&
                 plans.insert(trials_[i].fingerprint).second) {
        waiting_.push_back(i);
      }
    }
  }

  void observe(Trial& trial, const std::vector<std::string>& observers) {
    job_.record_observation(trial,
                            job_.evaluate({job_.observation(trial.config, observers, false)})[0]);
    journal_.add(trial);
    tell_caller(job_.options, trial);
  }

  [[nodiscard]] std::vector<float> rows_of(const std::vector<std::size_t>& positions) const {
    std::vector<float> rows;
    for (const std::size_t i : positions)
      features_.append(*job_.space.find(trials_[i].config), {}, rows);
    return rows;
  }

  /// The least that each waiting trial may cost. What is modelled is the cost over the time, which
  /// for energy is the power.
  [[nodiscard]] std::vector<double> hopes_by(const Objective& objective) const {
    const auto cost = [&](std::size_t i) { return *cost_by(objective, job_.options, trials_[i]); };
    std::vector<double> targets, hopes;
    targets.reserve(seen_.size());
    for (const std::size_t i : seen_) targets.push_back(std::log(cost(i) / *trials_[i].time()));
    const double count = double(targets.size()),
                 mean = std::reduce(targets.begin(), targets.end()) / count;
    double squares = 2 * usual_variation * usual_variation;
    for (const double target : targets) squares += (target - mean) * (target - mean);
    const double scale = std::sqrt(squares / (count + 1));
    for (double& target : targets) target = (target - mean) / scale;

    constexpr int fitting_steps = 20;
    GaussianProcess model(features_.shape(), seen_.size(), waiting_.size());
    const std::vector<float> rows = rows_of(seen_);
    if (seen_.size() > least_observed) model.fit(rows, targets, fitting_steps);
    model.restart(rows);
    model.add_candidates(rows_of(waiting_));
    const auto& [means, deviations] = model.predict(targets);
    for (std::size_t place = 0; place < waiting_.size(); ++place) {
      const Trial& trial = trials_[waiting_[place]];
      hopes.push_back(
          has_value(objective, trial)
              ? cost(waiting_[place])
              : *trial.time() *
                    std::exp(mean + scale * means[place] -
                             optimism * std::hypot(scale * deviations[place], own_variation)));
    }
    return hopes;
  }

  /// Its place among the waiting, and the logarithm of what it may gain on all that have been seen.
  [[nodiscard]] std::pair<std::size_t, double> most_promising() const {
    if (seen_.empty()) return {0, HUGE_VAL};
    const std::vector<Objective> objectives = objectives_of(job_.options);
    const std::vector<double> first = hopes_by(objectives.front()),
                              second = objectives.size() == 1 ? first : hopes_by(objectives.back());
    std::vector<double> gains(waiting_.size(), HUGE_VAL);
    for (const std::size_t i : seen_) {
      const Costs rival = costs_of(job_, trials_[i]);
      for (std::size_t place = 0; place < gains.size(); ++place) {
        gains[place] = std::min(
            gains[place], std::log(std::max(rival[0] / first[place], rival[1] / second[place])));
      }
    }
    const auto best = std::ranges::max_element(gains);
    return {best - gains.begin(), *best};
  }

  Job& job_;
  std::vector<Trial>& trials_;
  JournalWriter& journal_;
  Features features_{job_.space.parameters, 0};
  /// Positions of trials. The waiting ones are in the order of their times.
  std::vector<std::size_t> seen_, waiting_;
};

}  // namespace

void hold_second_round(Job& job, std::vector<Trial>& trials, std::optional<double> seconds,
                       JournalWriter& journal) {
  const auto working = std::ranges::find(trials, Status::ok, &Trial::status);
  std::vector<std::string> needed = costly_observers(job);
  if (working == trials.end() || needed.empty()) return;
  std::erase_if(needed, [&](const std::string& own) { return !needs(job, *working, {&own, 1}); });
  SecondRound round(job, trials, journal);
  if (!needed.empty()) round.find_winners(needed, seconds);
  if (std::ranges::count(job.observers, counters_observer) > 0) round.count_variants();
}

}  // namespace hone::detail
