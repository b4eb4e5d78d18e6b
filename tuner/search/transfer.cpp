#include "tuner/search/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/search/features.hpp"
#include "tuner/search/snap.hpp"
#include "tuner/search/values.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_guides = 6;
constexpr std::size_t least_guide_results = 16;
constexpr std::size_t most_favourites = 600;

/// A prior's result as a point of the searched space, which need not be valid there.
struct Match {
  Point point;
  /// Relative to the prior's best, and 0 for a failure.
  double speed = 0;
  /// How many values are stand-ins.
  int guesses = 0;
  /// Breaks ties in the prior's own order, so that every standard library sorts alike.
  std::size_t position = 0;
};

/// The position of the value, or of the number closest to it in ratio; and whether it is exact.
std::optional<std::pair<std::uint32_t, bool>> locate(const Parameter& parameter,
                                                     const Setting& value) {
  const auto found = std::ranges::find(parameter.values, value);
  if (found != parameter.values.end()) {
    return std::pair(static_cast<std::uint32_t>(found - parameter.values.begin()), true);
  }
  const auto wanted = number_of(value);
  std::optional<std::pair<std::uint32_t, bool>> closest;
  double least = HUGE_VAL;
  for (std::uint32_t i = 0; i < parameter.values.size(); ++i) {
    const auto listed = number_of(parameter.values[i]);
    if (!wanted || !listed) {
      if (to_string(value) == to_string(parameter.values[i])) return std::pair(i, true);
    } else if (const double gap = std::abs(std::asinh(*wanted) - std::asinh(*listed));
               gap < least) {
      least = gap;
      closest = {i, gap == 0};
    }
  }
  return closest;
}

/// The prior's results, fastest first, with the most faithful one kept for each point.
std::vector<Match> match(const std::vector<Parameter>& parameters, const Prior& prior) {
  PointTable points;
  std::vector<Match> matches;
  for (const Prior::Result& result : prior.results) {
    Match next{{}, 1 / usable_time(result.time).value_or(HUGE_VAL)};
    next.point.reserve(parameters.size());
    bool informative = false;
    for (const Parameter& parameter : parameters) {
      const Setting* value = result.config.find(parameter.name);
      const auto place = value != nullptr ? locate(parameter, *value) : std::nullopt;
      next.point.push_back(place ? place->first : parameter.default_index);
      if (!place || !place->second) ++next.guesses;
      informative = informative || (place && parameter.values.size() > 1);
    }
    if (!informative || !std::isfinite(next.speed)) continue;
    const auto [number, is_new] = points.insert(next.point);
    next.position = number;
    const auto order = [](const Match& m) { return std::pair(m.guesses, -m.speed); };
    if (is_new) {
      matches.push_back(std::move(next));
    } else if (order(next) < order(matches[number])) {
      matches[number] = std::move(next);
    }
  }
  std::ranges::sort(matches, {}, [](const Match& m) { return std::pair(-m.speed, m.position); });
  if (matches.empty() || matches.front().speed == 0) return {};
  const double best = matches.front().speed;
  for (Match& each : matches) each.speed /= best;
  return matches;
}

}  // namespace

/// Scores a point by one prior: from its result if it has one, and otherwise from a model of it.
class Transfer::Guide {
 public:
  Guide(const std::vector<Parameter>& parameters, const std::vector<Match>& matches)
      : features_(parameters, 0) {
    const auto count = static_cast<double>(matches.size());
    double mean = 0;
    double square = 0;
    for (const Match& each : matches) {
      mean += each.speed / count;
      square += each.speed * each.speed / count;
    }
    const double deviation = std::sqrt(std::max(square - mean * mean, 1e-12));
    for (const Match& each : matches) {
      points_.insert(each.point);
      scores_.push_back((each.speed - mean) / deviation);
    }
  }

  std::vector<float> scores(const std::vector<Point>& points) {
    std::vector<float> result(points.size());
    std::vector<std::size_t> unknown;
    std::vector<float> rows;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (const auto number = points_.find(points[i])) {
        result[i] = static_cast<float>(scores_[*number]);
      } else {
        unknown.push_back(i);
        features_.append(points[i], {}, rows);
      }
    }
    if (unknown.empty()) return result;
    if (!model_) build_model();
    const std::vector<float> means = model_->means(rows, targets_);
    for (std::size_t i = 0; i < unknown.size(); ++i) result[unknown[i]] = means[i];
    return result;
  }

 private:
  /// From the fastest results and an even spread of the others.
  void build_model() {
    constexpr std::size_t fastest = 48;
    constexpr std::size_t most_modelled = 160;
    std::vector<std::size_t> chosen(scores_.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    if (chosen.size() > most_modelled) {
      for (std::size_t i = fastest; i < most_modelled; ++i) {
        chosen[i] = fastest + (i - fastest) * (chosen.size() - fastest) / (most_modelled - fastest);
      }
      chosen.resize(most_modelled);
    }
    std::vector<float> rows;
    for (const std::size_t number : chosen) {
      features_.append(points_.view(number), {}, rows);
      targets_.push_back(scores_[number]);
    }
    model_.emplace(features_.shape(), chosen.size(), 0);
    model_->fit(rows, targets_, 8);
    model_->restart(rows);
  }

  Features features_;
  /// Fastest first.
  PointTable points_;
  std::vector<double> scores_;
  std::optional<GaussianProcess> model_;
  std::vector<double> targets_;
};

Transfer::Transfer(const SearchSpace& space, const std::vector<Prior>& priors) {
  std::vector<std::vector<Match>> leaders;
  for (const Prior& prior : priors) {
    std::vector<Match> matches = match(space.parameters(), prior);
    if (matches.empty()) continue;
    if (matches.size() >= least_guide_results && guides_.size() < most_guides) {
      guides_.push_back(std::make_unique<Guide>(space.parameters(), matches));
    }
    matches.resize(std::min(matches.size(), most_favourites));
    leaders.push_back(std::move(matches));
  }

  Snap snap(space);
  PointTable taken;
  for (std::size_t rank = 0; rank < most_favourites; ++rank) {
    for (const std::vector<Match>& matches : leaders) {
      if (taken.size() == most_favourites) break;
      if (rank >= matches.size() || matches[rank].speed == 0) continue;
      Point point = matches[rank].point;
      if (!space.valid(point)) {
        // Repairs are slow, and only the very best are worth one.
        if (rank >= 8) continue;
        point = snap(snap.position_of(point));
      }
      if (taken.insert(point).second) favourites_.push_back(std::move(point));
    }
    if (rank == 0) winners_ = favourites_.size();
  }
}

Transfer::~Transfer() = default;

std::vector<float> Transfer::scores(const std::vector<Point>& points) {
  std::vector<float> result(points.size() * guides());
  for (std::size_t g = 0; g < guides(); ++g) {
    const std::vector<float> column = guides_[g]->scores(points);
    for (std::size_t i = 0; i < points.size(); ++i) result[i * guides() + g] = column[i];
  }
  return result;
}

}  // namespace hone::detail
