#include "tuner/search/heuristic.hpp"

#include <algorithm>

#include "tuner/search/draw.hpp"
#include "tuner/search/values.hpp"
#include "tuner/search/walk.hpp"

namespace hone::detail {
namespace {

/// A smaller gain is within the noise of most measurements.
constexpr double clear_gain = 0.005;

}  // namespace

Heuristic::Heuristic(const SearchSetup& setup)
    : space_(setup.space), budget_(setup.expected_trials), random_(setup.seed) {}

std::optional<Point> Heuristic::ask() {
  if (!budget_ && stalled()) return std::nullopt;
  if (leftovers_ && leftovers_->empty()) return std::nullopt;
  std::optional<Point> point = choose();
  if (!point) point = random_untried();
  if (point) begin_trial(*point);
  return point;
}

void Heuristic::tell(const Point& point, std::optional<double> time) {
  if (!space_.valid(point)) return;
  const std::size_t trial = begin_trial(point);
  if (finished_[trial]) return;
  finished_[trial] = true;
  ++results_;
  if (usable_time(time)) {
    times_[trial] = *time;
    const auto time_of = [&](std::size_t other) { return times_[other]; };
    ranking_.insert(std::ranges::upper_bound(ranking_, *time, {}, time_of), trial);
    if (*time < gain_time_ * (1 - clear_gain)) {
      gain_time_ = *time;
      gain_results_ = results_;
    }
  }
  learn(trial);
}

std::size_t Heuristic::begin_trial(const Point& point) {
  const auto [trial, is_new] = tried_.insert(point);
  if (is_new) {
    times_.push_back(no_time);
    finished_.push_back(false);
  }
  return trial;
}

// Waiting as long again as the last gain took is generous where gains come slowly, and cheap where
// they came at once. A space with more choices has more places for a gain to hide.
bool Heuristic::stalled() const {
  std::size_t choices = 0;
  for (const Parameter& parameter : space_.parameters()) {
    choices += std::min<std::size_t>(parameter.values.size() - 1, 16);
  }
  return results_ - gain_results_ >= std::max(60 + 3 * choices, gain_results_);
}

std::optional<Point> Heuristic::random_untried() {
  if (is_spent_) return std::nullopt;
  for (int attempt = 0; !leftovers_ && attempt < 4096; ++attempt) {
    Point point = space_.sample(random_);
    if (!tried_.contains(point)) return point;
    if (attempt == 64 && listable_) {
      leftovers_ = space_.list(100'000 + 2 * tried_.size());
      listable_ = leftovers_.has_value();
      if (leftovers_) shuffle(*leftovers_, random_);
    }
  }
  while (leftovers_ && !leftovers_->empty()) {
    Point point = std::move(leftovers_->back());
    leftovers_->pop_back();
    if (!tried_.contains(point)) return point;
  }
  if (leftovers_) return std::nullopt;
  // Where valid points are very rare, draws stay near the few that are known.
  auto point = by_restarts(space_.description(), whole_route(space_.description()), 1 << 22,
                           random_, [&](const Point& found) { return !tried_.contains(found); });
  is_spent_ = !point;
  return point;
}

std::vector<Point> Heuristic::fresh_neighbours(const Point& point) const {
  std::vector<Point> neighbours = space_.neighbours(point);
  std::erase_if(neighbours, [&](const Point& neighbour) { return tried_.contains(neighbour); });
  return neighbours;
}

Point Heuristic::wander(Point point, int steps) {
  if (point.empty()) return point;
  const auto redraw = [&](Point& moved) {
    const std::size_t i = random_.below(moved.size());
    moved[i] = draw_value(space_.parameters()[i], random_);
  };
  Point moved;
  for (int attempts = 32 * steps; steps > 0 && attempts > 0; --attempts) {
    moved = point;
    redraw(moved);
    if (moved == point) continue;
    bool valid = space_.valid(moved);
    if (!valid) {
      // Where a constraint ties two parameters, only a move of both gets anywhere.
      redraw(moved);
      valid = moved != point && space_.valid(moved);
    }
    if (valid) {
      point = moved;
      --steps;
    }
  }
  return point;
}

}  // namespace hone::detail
