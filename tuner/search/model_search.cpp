#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/search/draw.hpp"
#include "tuner/search/features.hpp"
#include "tuner/search/heuristic.hpp"
#include "tuner/search/improvement.hpp"
#include "tuner/search/opening.hpp"
#include "tuner/search/strategies.hpp"
#include "tuner/search/trial_costs.hpp"

namespace hone::detail {
namespace {

// These caps bound the cost of an ask, however long the search.
constexpr std::size_t most_fitted = 128;
constexpr std::size_t most_kept = 256;
constexpr std::size_t most_kept_in_flight = 96;
constexpr std::size_t most_observations = 416;
constexpr std::size_t most_candidates = 4096;
constexpr std::size_t most_neighbours = 128;
constexpr std::size_t most_spread = 100;

constexpr std::size_t spread_candidates = 600;
constexpr std::size_t random_candidates = 800;
constexpr std::size_t nearby_candidates = 300;
constexpr std::size_t crossed_candidates = 400;
/// The fastest results, which are crossed with each other.
constexpr std::size_t parent_count = 6;
/// The fastest results, whose neighbours are candidates.
constexpr std::size_t leader_count = 10;
/// From this many results on, gains of a percent or two matter, and those the model cannot see.
constexpr std::size_t polishing_from = 100;

/// A trial in flight is taken to fall short of its prediction by this many standard deviations. Its
/// like are worth trying only if it does, so this keeps a batch from betting on one guess.
constexpr float pessimism = 0.4F;
/// A gain counts from this many standard deviations above the best result.
constexpr double least_gain = 0.15;

/// How far the search looks past what the model believes.
struct Curiosity {
  /// Widens the deviations: a model that was fitted to a few results is too sure of itself.
  double doubt;
  /// By how many standard deviations an unexplored region is taken to beat the average trial.
  double optimism;
  /// One in this many trials stays near the best.
  std::size_t period;
};
constexpr Curiosity unguided{1.7, 0.6, 4};
/// Priors make the average trial a good one, which an unexplored region is unlikely to beat.
constexpr Curiosity guided{1.4, 0.15, 3};

/// Priors lead at first. Later only the part of them that the results bear out remains.
double trust_after(std::size_t results) {
  return 0.05 + 0.8 * std::max(0.0, 1 - static_cast<double>(results) / 30);
}

class ModelSearch final : public Heuristic {
 public:
  explicit ModelSearch(const SearchSetup& setup)
      : Heuristic(setup),
        transfer_(space(), setup.priors),
        features_(space().parameters(), transfer_.guides()),
        model_(features_.shape(), most_observations, most_candidates) {}

  void tell_seconds(const Point& point, double seconds) override {
    if (space().valid(point)) costs_.add(point, seconds);
  }

 private:
  /// What the model is told about some trials, and the best of them on the same scale.
  struct Targets {
    std::vector<double> residuals;
    double best = -HUGE_VAL;
  };

  std::optional<Point> choose() override {
    const Opening opening{space(), transfer_, tried()};
    if (!opening.over() || ranking().size() < 2) {
      if (auto point = opening.next()) return point;
      return least_known();
    }
    update();
    // Kernels have cliffs that a smooth model misses, so a share of the trials stays near the best.
    if (tried().size() % curiosity_.period == 0) {
      if (auto point = most_promising(tried().view(ranking().front()), 2)) return point;
    } else if (tried().size() % curiosity_.period == 1 && results() >= polishing_from) {
      if (auto point = polish()) return point;
    }
    return most_promising({}, 0);
  }

  /// Before there are results to go by: a plausible point about which the trials will say least.
  std::optional<Point> least_known() {
    // The first trial does not wait for candidates to be drawn.
    if (tried().size() == 0 || tried().size() >= most_spread) return std::nullopt;
    score_new_trials();
    observe_new_trials();
    if (candidates_.size() == 0) offer(samples(spread_candidates));
    const auto& deviations = model_.predict(std::vector<double>(observed_.size(), NAN)).deviation;
    std::optional<std::size_t> choice;
    double most = -HUGE_VAL;
    for (std::size_t i = 0; i < deviations.size(); ++i) {
      const PointView point = candidates_.view(i);
      const double worth =
          5.4 * deviations[i] + candidate_trends_[i] - 0.085 * features_.extremity(point);
      if (worth > most && !tried().contains(point)) {
        most = worth;
        choice = i;
      }
    }
    return choice ? std::optional(candidates_[*choice]) : std::nullopt;
  }

  /// A neighbour of the fastest leader that still has an untried one.
  std::optional<Point> polish() {
    for (std::size_t rank = 0; rank < std::min(leader_count, ranking().size()); ++rank) {
      const Point leader = tried()[ranking()[rank]];
      const std::vector<Point> neighbours = some_neighbours(leader);
      if (neighbours.empty()) continue;
      offer(neighbours);
      return most_promising(leader, 1).value_or(neighbours.front());
    }
    return std::nullopt;
  }

  /// The untried candidate with the highest expected improvement, among those that differ from
  /// `centre` in at most `radius` parameters. An empty centre admits them all. Where the trials'
  /// costs are known, it is the improvement for each second.
  std::optional<Point> most_promising(PointView centre, std::size_t radius) {
    const Targets targets = targets_of(observed_);
    const std::vector<float> rates = costs_.rates(model_, tried(), observed_);
    const auto& [means, deviations] = model_.predict(targets.residuals, pessimism);
    std::optional<std::size_t> choice;
    double most = -1;
    for (std::size_t i = 0; i < means.size(); ++i) {
      const double gap = means[i] + candidate_trends_[i] - targets.best - least_gain;
      const double deviation = curiosity_.doubt * deviations[i];
      const double rate = rates.empty() ? 1 : rates[i];
      if (rate * improvement_bound(gap, deviation) <= most) continue;
      if (differences(centre, candidates_.view(i)) > radius) continue;
      const double gain = rate * expected_improvement(gap, deviation);
      if (gain > most && !tried().contains(candidates_.view(i))) {
        most = gain;
        choice = i;
      }
    }
    return choice ? std::optional(candidates_[*choice]) : std::nullopt;
  }

  /// Brings the model up to date with the trials.
  void update() {
    score_new_trials();
    const bool overtaken =
        std::ranges::count(observed_, ranking().front()) == 0 && ranking().front() < modelled_;
    if (results() >= next_rebuild_ || overtaken ||
        observed_.size() + tried().size() - modelled_ > most_observations) {
      rebuild();
    }
    observe_new_trials();
    if (surrounded_ != ranking().front()) surround_best();
  }

  void score_new_trials() {
    std::vector<Point> added;
    for (std::size_t trial = modelled_; trial < tried().size(); ++trial)
      added.push_back(tried()[trial]);
    const std::vector<float> scores = transfer_.scores(added);
    trial_scores_.insert(trial_scores_.end(), scores.begin(), scores.end());
  }

  void observe_new_trials() {
    for (; modelled_ < tried().size(); ++modelled_) {
      observed_.push_back(modelled_);
      model_.add_observation(rows_of({modelled_}));
    }
  }

  /// Fits the weights again and draws new candidates.
  void rebuild() {
    trust_ = trust_after(results());
    const std::vector<std::size_t> fitted = select_results(most_fitted);
    model_.fit(rows_of(fitted), targets_of(fitted).residuals, 8);
    observed_ = select_results(most_kept);
    const std::size_t room = observed_.size() + most_kept_in_flight;
    for (std::size_t trial = 0; trial < tried().size() && observed_.size() < room; ++trial) {
      if (!finished(trial)) observed_.push_back(trial);
    }
    modelled_ = tried().size();
    model_.restart(rows_of(observed_));
    next_rebuild_ = results() + std::clamp<std::size_t>(results() / 12, 2, 40);

    candidates_ = {};
    candidate_trends_.clear();
    surround_best();
    offer(transfer_.favourites());
    std::vector<Point> points = samples(random_candidates);
    for (std::size_t rank = 1; rank < std::min(leader_count, ranking().size()); ++rank) {
      for (Point& point : some_neighbours(tried()[ranking()[rank]]))
        points.push_back(std::move(point));
    }
    for (std::size_t i = 0; i < crossed_candidates; ++i) {
      if (Point point = crossed(); space().valid(point))
        points.push_back(wander(std::move(point), int(i % 2)));
    }
    offer(points);
  }

  std::vector<Point> samples(std::size_t count) {
    std::vector<Point> points(count);
    for (Point& point : points) point = space().sample(random());
    return points;
  }

  /// Takes each value from one of two fast results. It need not be valid.
  Point crossed() {
    const auto parent = [&] {
      return ranking()[random().below(std::min(parent_count, ranking().size()))];
    };
    Point point = tried()[parent()];
    const PointView other = tried().view(parent());
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (random().below(2) == 0) point[i] = other[i];
    }
    return point;
  }

  /// The fastest results and a random share of the others.
  std::vector<std::size_t> select_results(std::size_t limit) {
    std::vector<std::size_t> chosen = ranking();
    chosen.resize(std::min(chosen.size(), limit / 2));
    std::vector<bool> taken(tried().size());
    for (const std::size_t trial : chosen) taken[trial] = true;
    std::vector<std::size_t> others;
    for (std::size_t trial = 0; trial < tried().size(); ++trial) {
      if (finished(trial) && !taken[trial]) others.push_back(trial);
    }
    shuffle(others, random());
    others.resize(std::min(others.size(), limit - chosen.size()));
    chosen.insert(chosen.end(), others.begin(), others.end());
    return chosen;
  }

  std::vector<Point> some_neighbours(const Point& point) {
    std::vector<Point> neighbours = fresh_neighbours(point);
    shuffle(neighbours, random());
    neighbours.resize(std::min(neighbours.size(), most_neighbours));
    return neighbours;
  }

  void surround_best() {
    surrounded_ = ranking().front();
    const Point best = tried()[surrounded_];
    std::vector<Point> points = some_neighbours(best);
    for (std::size_t i = 0; i < nearby_candidates; ++i) points.push_back(wander(best, 2));
    offer(points);
  }

  /// Makes candidates of the points that are new, while there is room.
  void offer(const std::vector<Point>& points) {
    std::vector<Point> added;
    for (const Point& point : points) {
      if (candidates_.size() == most_candidates) {
        next_rebuild_ = std::min(next_rebuild_, results() + 1);
        break;
      }
      if (!tried().contains(point) && candidates_.insert(point).second) added.push_back(point);
    }
    const std::vector<float> scores = transfer_.scores(added);
    std::vector<float> rows;
    for (std::size_t i = 0; i < added.size(); ++i) {
      features_.append(added[i], row_of(scores, i), rows);
      candidate_trends_.push_back(trend(added[i], row_of(scores, i)));
    }
    model_.add_candidates(rows);
  }

  [[nodiscard]] std::span<const float> row_of(std::span<const float> scores, std::size_t i) const {
    return scores.subspan(i * transfer_.guides(), transfer_.guides());
  }

  [[nodiscard]] std::vector<float> rows_of(const std::vector<std::size_t>& trials) const {
    std::vector<float> rows;
    for (const std::size_t trial : trials) {
      features_.append(tried().view(trial), row_of(trial_scores_, trial), rows);
    }
    return rows;
  }

  /// What is expected of a point before any result, in standard deviations. The model learns the
  /// rest, and has linear terms that can cancel this.
  [[nodiscard]] double trend(PointView point, std::span<const float> scores) const {
    if (scores.empty()) return -features_.irregularity(point);
    return trust_ * std::accumulate(scores.begin(), scores.end(), 0.0) /
           static_cast<double>(scores.size());
  }

  /// A mix of speed, log speed and log rank, each from 0 to 1. Speed alone is flat where nearly all
  /// configs are far behind the best; rank alone ignores how far. Failures and the slowest count
  /// alike.
  [[nodiscard]] double merit(std::size_t trial) const {
    const double best = time(ranking().front());
    const double slow = time(ranking()[ranking().size() * 85 / 100]);
    const double own = std::min(time(trial), slow);
    const double speed = (best / own - best / slow) / (1 - best / slow + 1e-9);
    const double log_speed =
        (std::log(slow) - std::log(own)) / (std::log(slow) - std::log(best) + 1e-9);
    const auto time_of = [&](std::size_t other) { return time(other); };
    const auto rank = std::ranges::lower_bound(ranking(), own, {}, time_of) - ranking().begin();
    return 0.75 * speed + 0.65 * log_speed + 1 -
           std::log1p(static_cast<double>(rank) / 30) /
               std::log1p(static_cast<double>(ranking().size()) / 30);
  }

  [[nodiscard]] Targets targets_of(const std::vector<std::size_t>& trials) const {
    Targets targets{std::vector<double>(trials.size(), NAN)};
    std::vector<double> trends(trials.size());
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!finished(trials[i])) continue;
      const double value = targets.residuals[i] = merit(trials[i]);
      trends[i] = trend(tried().view(trials[i]), row_of(trial_scores_, trials[i]));
      ++count;
      sum += value;
      squares += value * value;
    }
    const double mean = sum / count;
    const double deviation = std::sqrt(std::max(squares / count - mean * mean, 1e-12));
    const double level =
        std::accumulate(trends.begin(), trends.end(), 0.0) / count - curiosity_.optimism;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (!finished(trials[i])) continue;
      const double target = (targets.residuals[i] - mean) / deviation + level;
      targets.best = std::max(targets.best, target);
      targets.residuals[i] = target - trends[i];
    }
    return targets;
  }

  Transfer transfer_;
  Curiosity curiosity_ = transfer_.guides() > 0 ? guided : unguided;
  Features features_;
  GaussianProcess model_;
  /// The trials that the model holds, in its order.
  std::vector<std::size_t> observed_;
  /// Trials from this one on are new to the model.
  std::size_t modelled_ = 0;
  std::vector<float> trial_scores_;
  PointTable candidates_;
  std::vector<double> candidate_trends_;
  std::size_t next_rebuild_ = 0;
  /// The trial whose surroundings were last made candidates.
  std::size_t surrounded_ = 0;
  /// The weight of the priors' scores in the trend.
  double trust_ = trust_after(0);
  TrialCosts costs_;
};

}  // namespace

std::unique_ptr<Strategy> make_model_search(const SearchSetup& setup) {
  return std::make_unique<ModelSearch>(setup);
}

}  // namespace hone::detail
