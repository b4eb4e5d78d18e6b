#include "tuner/tuning/search_run.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "runtime/observe/observers.hpp"
#include "support/clock.hpp"
#include "tuner/search/search.hpp"
#include "tuner/tuning/control.hpp"
#include "tuner/tuning/front.hpp"
#include "tuner/tuning/general_space.hpp"
#include "tuner/tuning/limits.hpp"
#include "tuner/tuning/metrics.hpp"
#include "tuner/tuning/observers.hpp"
#include "tuner/tuning/search_size.hpp"

namespace hone::detail {
namespace {

/// The share of the budget and the time that is left to the search for a general config.
constexpr double general_share = 0.25;
/// The share of the time that a search has if a second round follows it.
constexpr double first_round_share = 0.5;
constexpr double no_time_yet = 1e30;

class SearchRun {
 public:
  SearchRun(Job& job, const NamedStrategy& strategy, JournalWriter& journal)
      : job_(job), options_(job.options), strategy_(strategy), journal_(journal) {
    for (const std::string& observer : job.observers) {
      if (observer == resources_observer) continue;
      (is_costly(observer) && !options_.observe_every_trial ? later_ : at_once_)
          .push_back(observer);
    }
  }

  SearchOutcome run(const SearchSpace& space, const std::vector<Prior>& priors,
                    const std::vector<Trial>& earlier) && {
    try {
      reuse(space, earlier);
      take_over(space);
      try {
        search_in_phases(space, priors);
      } catch (const TimeIsUp&) {
        wind_up(space);
      }
      control_.finish();
    } catch (const Stopped&) {
      outcome_.stopped = true;
      active_ = nullptr;
      take(std::exchange(arrived_, {}));
      job_.evaluator.cancel();
    }
    if (options_.seconds) outcome_.seconds_left = std::max(*options_.seconds - elapsed(), 0.0);
    if (control_.failure) {
      Trial& control = *std::ranges::find(outcome_.trials, control_.failure->first, &Trial::config);
      job_.record(control, control_.failure->second);
      journal_.add(control);
      tell_caller(options_, control);
    }
    return std::move(outcome_);
  }

 private:
  struct Pending {
    Point point;
    Trial trial;
  };

  /// Runs work on the space, which may be long. The devices go on meanwhile.
  template <class Work>
  auto think(const Work& work) {
    const Watch watch([this] {
      std::ranges::move(job_.poll(false), std::back_inserter(arrived_));
      if (is_time_up()) throw TimeIsUp();
    });
    return work();
  }

  Search new_search(const SearchSpace& space, const std::vector<Prior>& priors) {
    return think([&] {
      return Search(strategy_,
                    {space, options_.seed, expected_, priors, options_.strategy_options});
    });
  }

  void search_in_phases(const SearchSpace& space, std::vector<Prior> priors) {
    if (const Point point = job_.space.default_point(); space.valid(point) && has_room(1))
      start(point);
    total_ = think([&] { return total_trials(job_, space, strategy_); });
    pace_ = pace_of(job_, strategy_, total_);
    for (const Trial& trial : outcome_.trials) pace_.note(seconds_of(trial), elapsed());
    if (!options_.pareto.empty() && !strategy_.exhaustive) return search_front(space, priors);
    const auto general =
        strategy_.exhaustive ? std::nullopt : think([&] { return GeneralSpace::of(job_, space); });
    Search whole = new_search(space, priors);
    replay_into(whole);
    search(whole, general ? 1 - general_share : 1);
    if (general && best_ && !outcome_.trials[*best_].general) {
      priors.push_back(general->prior_from(outcome_.trials));
      Search narrow = new_search(general->space(), priors);
      replay_into(narrow);
      search(narrow, 1);
      replay_into(whole);
    }
    if (general) search(whole, 1);
    if (has_room(1) && (expected_ || strategy_.exhaustive))
      explain_early_end(job_, space, strategy_, started_.size());
  }

  void search_front(const SearchSpace& space, const std::vector<Prior>& priors) {
    const auto phase = [&](double share, std::function<double(const Costs&)> cost) {
      front_cost_ = std::move(cost);
      Search own = new_search(space, priors);
      replay_into(own);
      search(own, share);
    };
    phase(0.4, [](const Costs& costs) { return costs[0]; });
    phase(0.7, [](const Costs& costs) { return costs[1]; });
    std::vector<Costs> all;
    for (const Trial& trial : outcome_.trials) {
      if (trial.time()) all.push_back(costs_of(job_, as_searched(trial)));
    }
    const std::vector<std::size_t> front = unbeaten(all);
    // The best in the first objective, among those that do better in the second than half the
    // front.
    const double limit = front.empty() ? HUGE_VAL : all[front[(front.size() - 1) / 2]][1];
    phase(1, [=](const Costs& costs) {
      return costs[0] * (costs[1] < limit ? 1 : 2 + std::log(costs[1] / limit));
    });
  }

  /// A strategy cannot compare trials that a costly observer has seen with those that it has not.
  [[nodiscard]] Trial as_searched(const Trial& trial) const {
    return unobserved(options_, trial, later_);
  }

  /// However short the time, one config is measured.
  void wind_up(const SearchSpace& space) {
    active_ = nullptr;
    take(std::exchange(arrived_, {}));
    if (Random random(options_.seed); started_.empty()) start(space.sample(random));
    while (!best_ && !pending_.empty()) take(job_.poll());
    if (pending_.empty()) return;
    job_.evaluator.cancel();
    control_.forget_order();
  }

  void reuse(const SearchSpace& space, const std::vector<Trial>& earlier) {
    const Timed timed(outcome_.seconds);
    const bool has_judge = !job_.workload.model().judged.empty();
    // Of two trials of one config the later holds, so they are read from the end.
    for (const Trial& old : std::views::reverse(earlier)) {
      if (options_.should_stop && options_.should_stop()) throw Stopped();
      const auto point = job_.space.find(old.config);
      if (!point || !space.valid(*point) || started_.contains(*point)) continue;
      if (old.status == Status::timeout && old.timeout_seconds < limit_on(old, options_)) continue;
      if (old.time() && old.timing.repeats < options_.repeats.value_or(0)) continue;
      // A judge may go by data that its version does not cover.
      if (old.status == Status::wrong && has_judge) continue;
      const Trial now_traced = job_.trace(*point).first;
      if (now_traced.fingerprint != old.fingerprint) continue;
      if (old.time() && !is_seen_by(old, at_once_)) continue;
      Trial kept = old;
      if (!has_judge) kept.metrics = {};
      add_observed(options_, kept, old.metrics);
      keep_reused(*point, std::move(kept), now_traced);
    }
  }

  /// The caller's trials were not judged by this tuning's inputs, so the journal does not get them.
  void take_over(const SearchSpace& space) {
    const Timed timed(outcome_.seconds);
    for (const TuneOptions::Trial& given : options_.earlier) {
      job_.check_stop();
      const auto point = job_.space.find(given.config);
      if (!point || !space.valid(*point) || started_.contains(*point)) continue;
      Trial old = from_caller(given);
      if (old.time() && !is_seen_by(old, at_once_)) continue;
      const Trial now_traced = job_.trace(*point).first;
      if (!old.fingerprint.empty() && old.fingerprint != now_traced.fingerprint) continue;
      if (old.status == Status::ok && now_traced.status != Status::ok) continue;
      old.fingerprint = now_traced.fingerprint;
      old.general = now_traced.general;
      keep_reused(*point, std::move(old), now_traced);
    }
  }

  void keep_reused(const Point& point, Trial old, const Trial& now_traced) {
    started_.insert(point);
    old.config = now_traced.config;
    derive_metrics(options_, old);
    keep(point, old);
    ++outcome_.reused;
    tell_caller(options_, old, true);
  }

  void replay_into(Search& search) {
    const Timed timed(outcome_.seconds);
    for (std::size_t i = 0; i < points_.size(); ++i) report(search, points_[i], outcome_.trials[i]);
  }

  void report(Search& search, const Point& point, const Trial& trial) const {
    const std::optional<double> cost = !trial.time() ? std::optional<double>()
                                       : front_cost_
                                           ? front_cost_(costs_of(job_, as_searched(trial)))
                                       : later_.empty() ? job_.cost(trial)
                                                        : job_.cost(as_searched(trial));
    search.report(point, cost, pace_.charge(seconds_of(trial)));
  }

  [[nodiscard]] bool has_room(double share) const {
    if (options_.budget && double(started_.size()) >= std::ceil(share * double(*options_.budget))) {
      return false;
    }
    return started_.empty() || !is_time_up(share);
  }

  [[nodiscard]] double elapsed() const { return clock_.now() - start_; }

  [[nodiscard]] bool is_time_up(double share = 1) const {
    return options_.seconds && elapsed() >= share * own_share_ * *options_.seconds;
  }

  void search(Search& active, double share) {
    active_ = &active;
    while (true) {
      // A few at a time, so that results are not left waiting.
      bool proposes = true;
      for (int i = 0; i < 4 && proposes; ++i) {
        proposes = std::ssize(pending_) < pace_.window() && has_room(share) && propose();
      }
      if (!arrived_.empty()) {
        take(std::exchange(arrived_, {}));
        continue;
      }
      if (pending_.empty() && !proposes) break;
      if (is_time_up()) throw TimeIsUp();
      take(job_.poll(!proposes));
    }
  }

  void take(const std::vector<Evaluation>& evaluations) {
    for (const Evaluation& evaluation : evaluations) {
      if (!control_.take(evaluation)) finish(evaluation);
    }
  }

  bool propose() {
    const Timed timed(outcome_.seconds);
    const auto point = think([&] { return active_->propose(); });
    if (point) start(*point);
    return point.has_value();
  }

  [[nodiscard]] std::string twin_key(const Point& point, const Trial& trial) const {
    return trial.fingerprint + std::to_string(job_.references.of(point).value_or(no_reference));
  }

  /// A plan that has been measured, or is being measured, is not measured again.
  void start(const Point& point) {
    if (!started_.insert(point).second) return;
    auto [trial, plan] = job_.trace(point);
    if (!plan) return conclude(point, trial);
    const std::string key = twin_key(point, trial);
    if (const auto twin = measured_.find(key); twin != measured_.end()) {
      Trial copy = outcome_.trials[twin->second];
      copy.config = trial.config;
      copy.effort = {};
      derive_metrics(options_, copy);
      return conclude(point, copy);
    }
    const auto [entry, is_new] = tickets_.try_emplace(key);
    if (is_new) {
      Order order = job_.order(Task::trial, point, std::move(*plan), false);
      // Under an objective, a slow config may still win. With a judge, the fastest may be wrong.
      if (!options_.objective && order.returned.empty())
        order.best_us = best_ ? outcome_.trials[*best_].timing.median_us : no_time_yet;
      entry->second = order.ticket;
      job_.evaluator.submit(std::move(order));
    }
    pending_[entry->second].push_back({point, std::move(trial)});
  }

  void finish(const Evaluation& evaluation) {
    for (Pending& pending : pending_.at(evaluation.ticket)) {
      job_.record(pending.trial, evaluation);
      if (&pending != pending_.at(evaluation.ticket).data()) pending.trial.effort = {};
      tickets_.erase(twin_key(pending.point, pending.trial));
      conclude(pending.point, pending.trial);
    }
    const Pending& first = pending_.at(evaluation.ticket).front();
    control_.notice(first.point, first.trial);
    pending_.erase(evaluation.ticket);
  }

  void keep(const Point& point, const Trial& trial) {
    const std::size_t position = outcome_.trials.size();
    if (!trial.fingerprint.empty()) measured_.try_emplace(twin_key(point, trial), position);
    if (!best_ && needs(job_, trial, later_)) own_share_ = first_round_share;
    if (trial.status != Status::ok) {
      ++failed_;
    } else if (!best_ || job_.cost(trial) < job_.cost(outcome_.trials[*best_])) {
      best_ = position;
    }
    points_.push_back(point);
    outcome_.trials.push_back(trial);
  }

  void conclude(const Point& point, const Trial& trial) {
    journal_.add(trial);
    keep(point, trial);
    pace_.note(seconds_of(trial), elapsed());
    if (active_ != nullptr) report(*active_, point, trial);
    tell_caller(options_, trial);
    if (options_.progress) options_.progress(progress());
  }

  [[nodiscard]] TuneProgress progress() const {
    TuneProgress result{std::ssize(outcome_.trials), failed_, total_};
    if (best_) result.best_time_us = outcome_.trials[*best_].timing.median_us;
    if (total_) {
      result.seconds_left = elapsed() * double(std::max<std::int64_t>(*total_ - result.tried, 0)) /
                            double(result.tried - outcome_.reused);
    }
    if (options_.seconds) {
      const double left = std::max(*options_.seconds - elapsed(), 0.0);
      result.seconds_left = std::min(result.seconds_left.value_or(left), left);
    }
    return result;
  }

  Job& job_;
  const TuneOptions& options_;
  const NamedStrategy& strategy_;
  JournalWriter& journal_;
  AwakeClock clock_;
  const double start_ = clock_.now();

  /// The observers that see each trial, and those that come after the search.
  std::vector<std::string> at_once_, later_;
  double own_share_ = 1;
  std::function<double(const Costs&)> front_cost_;

  Control control_{job_};
  SearchOutcome outcome_;
  /// Beside `outcome_.trials`.
  std::vector<Point> points_;
  std::optional<std::size_t> best_;
  std::int64_t failed_ = 0;
  std::optional<std::int64_t> total_ = options_.budget;
  std::optional<std::size_t> expected_ = expected_trials(options_.budget, options_.seconds);
  Pace pace_{{}};

  Search* active_ = nullptr;
  std::set<Point> started_;
  /// By fingerprint and reference: the trial that measured a plan, and the ticket of one in flight.
  std::map<std::string, std::size_t> measured_, tickets_;
  std::map<std::size_t, std::vector<Pending>> pending_;
  /// What has finished while the strategy was thinking.
  std::vector<Evaluation> arrived_;
};

}  // namespace

SearchOutcome run_search(Job& job, const SearchSpace& space, const NamedStrategy& strategy,
                         const std::vector<Prior>& priors, const std::vector<Trial>& earlier,
                         JournalWriter& journal) {
  return SearchRun(job, strategy, journal).run(space, priors, earlier);
}

}  // namespace hone::detail
