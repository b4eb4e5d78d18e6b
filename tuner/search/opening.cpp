#include "tuner/search/opening.hpp"

#include <algorithm>

namespace hone::detail {
namespace {

constexpr std::size_t blind_trials = 3;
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

}  // namespace

bool Opening::over() const {
  return tried.size() >= (transfer.guides() > 0 ? guided_trials : blind_trials) &&
         !untried_default(*this) && !untried_winner(*this);
}

std::optional<Point> Opening::next() const {
  if (auto point = untried_default(*this)) return point;
  if (auto point = untried_winner(*this)) return point;
  if (tried.size() < guided_trials || tried.size() % 2 == 0) return distinct_favourite(*this);
  return std::nullopt;
}

}  // namespace hone::detail
