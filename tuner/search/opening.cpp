#include "tuner/search/opening.hpp"

#include <algorithm>
#include <cmath>

namespace hone::detail {
namespace {

constexpr std::size_t blind_trials = 6;
constexpr std::size_t guided_trials = 5;
constexpr std::size_t most_winners = 8;

std::optional<Point> untried_default(const Opening& opening) {
  Point point = opening.space.description().default_point();
  if (opening.tried.contains(point) || !opening.space.valid(point)) return std::nullopt;
  return point;
}

std::optional<Point> untried_winner(const Opening& opening) {
  for (std::size_t i = 0; i < std::min(opening.transfer.winners(), most_winners); ++i) {
    const Point& point = opening.transfer.favourites()[i];
    if (!opening.tried.contains(point)) return point;
  }
  return std::nullopt;
}

/// A prior's runners-up are mostly its winner over again. One that is unlike every trial teaches
/// more, and stands a chance where the winner does not carry over.
std::optional<Point> distinct_favourite(const Opening& opening) {
  const auto varies = [](const Parameter& parameter) { return parameter.values.size() > 1; };
  const std::size_t varying = std::ranges::count_if(opening.space.parameters(), varies);
  const std::size_t least = std::clamp<std::size_t>(varying * 2 / 3, 1, 4);
  for (const Point& point : opening.transfer.favourites()) {
    std::size_t trial = 0;
    while (trial < opening.tried.size() && differences(point, opening.tried.view(trial)) >= least)
      ++trial;
    if (trial == opening.tried.size()) return point;
  }
  return std::nullopt;
}

/// Of a few random points, the one that is far from every trial and has the most powers of two.
std::optional<Point> spread_point(const Opening& opening, Random& random) {
  const std::vector<Parameter>& parameters = opening.space.parameters();
  const auto distance = [&](const Point& a, PointView b) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (a[i] == b[i]) continue;
      const double steps = std::abs(static_cast<double>(a[i]) - b[i]);
      sum += (1 + steps / static_cast<double>(parameters[i].values.size() - 1)) / 2;
    }
    return sum;
  };
  std::optional<Point> choice;
  double most = -HUGE_VAL;
  for (int draw = 0; draw < 10; ++draw) {
    Point point = opening.space.sample(random);
    if (opening.tried.contains(point)) continue;
    auto nearest = static_cast<double>(point.size());
    for (std::size_t trial = 0; trial < std::min<std::size_t>(opening.tried.size(), 256); ++trial) {
      nearest = std::min(nearest, distance(point, opening.tried.view(trial)));
    }
    const double merit = nearest - 0.3 * opening.features.irregularity(point);
    if (merit > most) {
      most = merit;
      choice = std::move(point);
    }
  }
  return choice;
}

}  // namespace

bool Opening::over() const {
  return tried.size() >= (transfer.guides() > 0 ? guided_trials : blind_trials) &&
         !untried_default(*this) && !untried_winner(*this);
}

std::optional<Point> Opening::next(Random& random) const {
  if (auto point = untried_default(*this)) return point;
  if (auto point = untried_winner(*this)) return point;
  if (tried.size() < guided_trials || tried.size() % 2 == 0) {
    if (auto point = distinct_favourite(*this)) return point;
  }
  return spread_point(*this, random);
}

}  // namespace hone::detail
