#include "tuner/tuning/search_run.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "support/clock.hpp"
#include "tuner/search/search.hpp"
#include "tuner/tuning/control.hpp"
#include "tuner/tuning/general_space.hpp"

namespace hone::detail {
namespace {

/// The share of the budget and the time that is left to the search for a general config.
constexpr double general_share = 0.25;
/// A strategy learns little from a budget that is all in flight at once.
constexpr std::int64_t least_rounds = 8;
constexpr int in_flight_without_budget = 16;
constexpr double no_time_yet = 1e30;

class SearchRun {
 public:
  SearchRun(Job& job, const NamedStrategy& strategy, JournalWriter& journal)
      : job_(job), options_(job.options), strategy_(strategy), journal_(journal) {}

  SearchOutcome run(const SearchSpace& space, const std::vector<Prior>& priors,
                    const std::vector<Trial>& earlier) && {
    try {
      reuse(space, earlier);
      search_in_phases(space, priors);
      control_.finish();
    } catch (const Stopped&) {
      outcome_.stopped = true;
    }
    if (outcome_.stopped) job_.evaluator.cancel();
    if (control_.failure) {
      Trial& control = *std::ranges::find(outcome_.trials, control_.failure->first, &Trial::config);
      job_.record(control, control_.failure->second);
      journal_.add(control);
    }
    return std::move(outcome_);
  }

 private:
  struct Pending {
    Point point;
    Trial trial;
  };

  void search_in_phases(const SearchSpace& space, std::vector<Prior> priors) {
    const bool is_exhaustive = strategy_.exhaustive;
    total_ = options_.budget;
    constexpr double countable = 1e8;
    if ((total_ || is_exhaustive) && space.cartesian() < countable) {
      const auto count = static_cast<std::int64_t>(space.count());
      total_ = std::min(total_.value_or(count), count);
    }
    const std::int64_t capacity = job_.evaluator.capacity();
    window_ = is_exhaustive ? 2 * capacity
              : total_      ? std::clamp<std::int64_t>(*total_ / least_rounds, 2, capacity + 1)
                            : std::min<std::int64_t>(capacity + 1, in_flight_without_budget);
    // However little it learns, no device should stand still.
    window_ = std::max<std::int64_t>(
        window_, std::min(capacity, 2 * std::int64_t{job_.evaluator.devices()}));

    const auto general = is_exhaustive ? std::nullopt : GeneralSpace::of(job_, space);
    Search whole(strategy_, {space, options_.seed, expected_trials(), priors});
    replay_into(whole);
    active_ = &whole;
    if (const Point point = job_.space.default_point(); space.valid(point) && has_room(1))
      start(point);
    search(whole, general ? 1 - general_share : 1);
    if (!general) return;

    if (best_ && !outcome_.trials[*best_].general) {
      priors.push_back(general->prior_from(outcome_.trials));
      Search narrow(strategy_, {general->space(), options_.seed, expected_trials(), priors});
      replay_into(narrow);
      search(narrow, 1);
      replay_into(whole);
    }
    search(whole, 1);
  }

  [[nodiscard]] std::optional<std::size_t> expected_trials() const {
    // With a time limit alone, the strategy must not end the search early.
    constexpr std::size_t many = 2000;
    if (options_.budget) return static_cast<std::size_t>(*options_.budget);
    return options_.seconds ? std::optional(many) : std::nullopt;
  }

  void reuse(const SearchSpace& space, const std::vector<Trial>& earlier) {
    const Timed timed(outcome_.seconds);
    // Of two trials of one config the later holds, so they are read from the end.
    for (const Trial& old : std::views::reverse(earlier)) {
      if (options_.should_stop && options_.should_stop()) throw Stopped();
      const auto point = job_.space.find(old.config);
      if (!point || !space.valid(*point) || started_.contains(*point)) continue;
      if (old.status == Status::timeout && old.timeout_seconds < options_.timeout_seconds) continue;
      const Trial now_traced = job_.trace(*point).first;
      if (now_traced.fingerprint != old.fingerprint) continue;
      started_.insert(*point);
      keep(*point, old).config = now_traced.config;
    }
    outcome_.reused = std::ssize(outcome_.trials);
  }

  void replay_into(Search& search) {
    const Timed timed(outcome_.seconds);
    for (std::size_t i = 0; i < points_.size(); ++i)
      search.report(points_[i], job_.cost(outcome_.trials[i]));
  }

  [[nodiscard]] bool has_room(double share) const {
    if (options_.budget && double(started_.size()) >= std::ceil(share * double(*options_.budget))) {
      return false;
    }
    // However short the time, one config is tried.
    return !options_.seconds || started_.empty() || now() - start_ < share * *options_.seconds;
  }

  void search(Search& active, double share) {
    active_ = &active;
    while (true) {
      // A few at a time, so that results are not left waiting.
      bool proposes = true;
      for (int i = 0; i < 4 && proposes; ++i) {
        proposes = std::ssize(pending_) < window_ && has_room(share) && propose();
      }
      if (pending_.empty() && !proposes) break;
      for (const Evaluation& evaluation : job_.poll(!proposes)) {
        if (!control_.take(evaluation)) finish(evaluation);
      }
    }
  }

  bool propose() {
    const Timed timed(outcome_.seconds);
    const auto point = active_->propose();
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
      return conclude(point, copy);
    }
    const auto [entry, is_new] = tickets_.try_emplace(key);
    if (is_new) {
      Order order = job_.order(Task::trial, point, std::move(*plan), false);
      // Under an objective, a slow config may still win.
      if (!options_.objective)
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

  Trial& keep(const Point& point, const Trial& trial) {
    const std::size_t position = outcome_.trials.size();
    if (!trial.fingerprint.empty()) measured_.try_emplace(twin_key(point, trial), position);
    if (trial.status != Status::ok) {
      ++failed_;
    } else if (!best_ || job_.cost(trial) < job_.cost(outcome_.trials[*best_])) {
      best_ = position;
    }
    points_.push_back(point);
    return outcome_.trials.emplace_back(trial);
  }

  void conclude(const Point& point, const Trial& trial) {
    journal_.add(trial);
    keep(point, trial);
    active_->report(point, job_.cost(trial));
    if (options_.progress) options_.progress(progress());
  }

  [[nodiscard]] TuneProgress progress() const {
    TuneProgress result{std::ssize(outcome_.trials), failed_, total_};
    if (best_) result.best_time_us = outcome_.trials[*best_].timing.median_us;
    const double elapsed = now() - start_;
    if (total_) {
      result.seconds_left = elapsed * double(std::max<std::int64_t>(*total_ - result.tried, 0)) /
                            double(result.tried - outcome_.reused);
    }
    if (options_.seconds) {
      const double left = std::max(*options_.seconds - elapsed, 0.0);
      result.seconds_left = std::min(result.seconds_left.value_or(left), left);
    }
    return result;
  }

  Job& job_;
  const TuneOptions& options_;
  const NamedStrategy& strategy_;
  JournalWriter& journal_;
  const double start_ = now();

  Control control_{job_};
  SearchOutcome outcome_;
  /// Beside `outcome_.trials`.
  std::vector<Point> points_;
  std::optional<std::size_t> best_;
  std::int64_t failed_ = 0;
  std::optional<std::int64_t> total_;
  std::int64_t window_ = 1;

  Search* active_ = nullptr;
  std::set<Point> started_;
  /// By fingerprint and reference: the trial that measured a plan, and the ticket of one in flight.
  std::map<std::string, std::size_t> measured_, tickets_;
  std::map<std::size_t, std::vector<Pending>> pending_;
};

}  // namespace

void compile_ahead(Job& job, const SearchSpace& space, const NamedStrategy& strategy) {
  // About what the compilers get done while a device is opened.
  constexpr int rounds = 4;
  if (!strategy.exhaustive || job.device.kind == DeviceKind::cpu) return;
  const std::int64_t count = std::min<std::int64_t>(std::int64_t{rounds} * job.evaluator.capacity(),
                                                    job.options.budget.value_or(INT64_MAX));
  Search search(strategy, {space, job.options.seed, std::nullopt, {}});
  for (std::int64_t i = 0; i < count; ++i) {
    const auto point = search.propose();
    if (!point) break;
    if (auto plan = job.trace(*point).second)
      job.evaluator.submit(job.order(Task::compile, *point, std::move(*plan), false));
    job.poll(false);
  }
}

SearchOutcome run_search(Job& job, const SearchSpace& space, const NamedStrategy& strategy,
                         const std::vector<Prior>& priors, const std::vector<Trial>& earlier,
                         JournalWriter& journal) {
  return SearchRun(job, strategy, journal).run(space, priors, earlier);
}

}  // namespace hone::detail
