#include <algorithm>
#include <cmath>
#include <numbers>

#include "tuner/search/draw.hpp"
#include "tuner/search/features.hpp"
#include "tuner/search/heuristic.hpp"
#include "tuner/search/strategies.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t opening_trials = 8;
constexpr std::size_t most_fitted = 128;
constexpr std::size_t most_kept = 256;
constexpr std::size_t most_observations = 384;
constexpr std::size_t most_candidates = 4096;

double expected_improvement(double gap, double deviation) {
  const double z = gap / deviation;
  return gap * std::erfc(-z / std::numbers::sqrt2) / 2 +
         deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

class ModelSearch final : public Heuristic {
 public:
  explicit ModelSearch(const SearchSetup& setup)
      : Heuristic(setup),
        features_(space().parameters()),
        model_(features_.shape(), most_observations, most_candidates) {}

 private:
  std::optional<Point> choose() override {
    const Point first = space().description().default_point();
    if (!tried().contains(first) && space().valid(first)) return first;
    if (tried().size() < opening_trials || ranking().size() < 3) return std::nullopt;

    if (results() >= next_rebuild_ ||
        observed_.size() + tried().size() - modelled_ > most_observations) {
      rebuild();
    }
    for (; modelled_ < tried().size(); ++modelled_) {
      observed_.push_back(modelled_);
      model_.add_observation(rows_of({modelled_}));
    }
    if (centre_ != ranking().front()) surround_best();

    const std::vector<double> targets = targets_of(observed_);
    double best = 0;
    for (const double target : targets) best = target > best ? target : best;
    const auto& [mean, deviation] = model_.predict(targets);
    std::optional<Point> choice;
    double most = -1;
    for (std::size_t i = 0; i < mean.size(); ++i) {
      const double gain = expected_improvement(mean[i] - best, deviation[i]);
      if (gain > most && !tried().contains(candidates_.view(i))) {
        most = gain;
        choice = candidates_[i];
      }
    }
    return choice;
  }

  [[nodiscard]] std::vector<float> rows_of(const std::vector<std::size_t>& trials) const {
    std::vector<float> rows;
    for (const std::size_t trial : trials) features_.append(tried().view(trial), rows);
    return rows;
  }

  [[nodiscard]] std::vector<double> targets_of(const std::vector<std::size_t>& trials) const {
    const double best = time(ranking().front());
    const double slow = time(ranking()[ranking().size() * 85 / 100]);
    std::vector<double> targets;
    double sum = 0;
    double squares = 0;
    double count = 0;
    for (const std::size_t trial : trials) {
      const double speed = best / std::min(time(trial), slow);
      targets.push_back(finished(trial) ? speed : NAN);
      if (!finished(trial)) continue;
      sum += speed;
      squares += speed * speed;
      ++count;
    }
    const double mean = sum / count;
    const double deviation = std::sqrt(std::max(squares / count - mean * mean, 1e-12));
    for (double& target : targets) target = (target - mean) / deviation;
    return targets;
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

  void rebuild() {
    const std::vector<std::size_t> fitted = select_results(most_fitted);
    model_.fit(rows_of(fitted), targets_of(fitted), 8);
    observed_ = select_results(most_kept);
    for (std::size_t trial = tried().size(); trial-- > 0 && observed_.size() < most_kept + 64;) {
      if (!finished(trial)) observed_.push_back(trial);
    }
    modelled_ = tried().size();
    model_.restart(rows_of(observed_));
    next_rebuild_ = results() + std::clamp<std::size_t>(results() / 8, 2, 40);

    candidates_ = {};
    std::vector<Point> points;
    points.reserve(1500);
    for (int i = 0; i < 1000; ++i) points.push_back(space().sample(random()));
    for (std::size_t i = 1; i < std::min<std::size_t>(ranking().size(), 10); ++i) {
      for (Point& point : fresh_neighbours(tried()[ranking()[i]]))
        points.push_back(std::move(point));
    }
    surround_best();
    offer(points);
  }

  void surround_best() {
    centre_ = ranking().front();
    const Point centre = tried()[centre_];
    std::vector<Point> points = fresh_neighbours(centre);
    for (int i = 0; i < 400; ++i) points.push_back(wander(centre, 2));
    offer(points);
  }

  void offer(const std::vector<Point>& points) {
    std::vector<float> rows;
    for (const Point& point : points) {
      if (candidates_.size() == most_candidates) break;
      if (!tried().contains(point) && candidates_.insert(point).second)
        features_.append(point, rows);
    }
    model_.add_candidates(rows);
  }

  Features features_;
  GaussianProcess model_;
  std::vector<std::size_t> observed_;
  PointTable candidates_;
  std::size_t modelled_ = 0;
  std::size_t next_rebuild_ = 0;
  std::size_t centre_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_model_search(const SearchSetup& setup) {
  return std::make_unique<ModelSearch>(setup);
}

}  // namespace hone::detail
