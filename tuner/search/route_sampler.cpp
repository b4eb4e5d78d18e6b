#include "tuner/search/route_sampler.hpp"

#include <algorithm>

#include "tuner/search/draw.hpp"
#include "tuner/search/guesses.hpp"
#include "tuner/search/watch.hpp"

namespace hone::detail {
namespace {

bool by_rejection(const DynamicSpace& space, const Route& route, Random& random, Point& point,
                  int attempts = 256) {
  const auto draw_level = [&](const Level& level) {
    point[level.parameter] = draw_value(space.parameters[level.parameter], random);
    return level.holds(space, point);
  };
  for (int attempt = 0; attempt < attempts; ++attempt) {
    if (attempt % 32 == 0) Watch::heed();
    if (std::ranges::all_of(route, draw_level)) return true;
  }
  return false;
}

/// Whether under about one choice in fifty is valid.
bool is_sparse(const DynamicSpace& space, const Route& route, Point point) {
  constexpr int draws = 8, attempts = 32;
  Random random(0);
  int successes = 0;
  for (int i = 0; i < draws; ++i)
    successes += by_rejection(space, route, random, point, attempts) ? 1 : 0;
  return 2 * successes < draws;
}

/// Walks from random starts, each longer than the last.
std::optional<Point> by_backtracking(const DynamicSpace& space, const Route& route, Random& random,
                                     std::uint64_t longest) {
  for (std::uint64_t steps = 1 << 8; steps < longest; steps += steps / 4) {
    if (Walk walk(space, route, steps, random); walk.next()) return walk.point();
  }
  return std::nullopt;
}

Point by_wandering(const DynamicSpace& space, const Route& route, Random& random, Point point) {
  Point moved;
  for (int attempt = 0; attempt < 64; ++attempt) {
    moved = point;
    nudge(space, route, random, moved);
    if (meets(space, route, moved)) point = moved;
  }
  return point;
}

}  // namespace

// Rejection and a list are uniform, so they go first: the list where rejection would be slow. The
// rest is not uniform, but it still works where both fail.
void RouteSampler::draw(const DynamicSpace& space, const Route& route, const Point& known_valid,
                        Random& random, Point& point) {
  if (density_ == Density::unknown)
    density_ = is_sparse(space, route, known_valid) ? Density::sparse : Density::dense;
  if (density_ == Density::dense && by_rejection(space, route, random, point)) return;
  if (!is_surveyed_) survey(space, route, known_valid);
  if (all_) return all_->write(random.below(all_->size()), point);
  if (density_ == Density::sparse && by_rejection(space, route, random, point)) return;
  auto found = backtracks_well_ ? by_backtracking(space, route, random, 1 << 17) : std::nullopt;
  if (!found) found = by_wandering(space, route, random, known_[random.below(known_.size())]);
  for (const Level& level : route) point[level.parameter] = (*found)[level.parameter];
}

void RouteSampler::survey(const DynamicSpace& space, const Route& route, const Point& known_valid) {
  const std::scoped_lock lock(mutex_);
  if (is_surveyed_) return;
  constexpr std::size_t most_values = 4 << 20, most_known = 4096;
  all_ = Listing::along(space, {&route, 1}, most_values / route.size(), 8 << 20);
  if (!all_) {
    // A watch may have ended an earlier survey half-way.
    known_ = {};
    known_.insert(known_valid);
    Random random(0);
    int successes = 0;
    for (int attempt = 0; attempt < 16; ++attempt) {
      const auto found = by_backtracking(space, route, random, 1 << 10);
      if (found) known_.insert(*found);
      successes += found ? 1 : 0;
    }
    backtracks_well_ = successes >= 8;
    for (const Point& point : landmarks(space)) {
      if (meets(space, route, point)) known_.insert(point);
    }
    for (int attempt = 0; !backtracks_well_ && attempt < 1 << 17 && known_.size() < most_known;
         ++attempt) {
      Point point = known_[random.below(known_.size())];
      nudge(space, route, random, point);
      if (meets(space, route, point)) known_.insert(point);
    }
  }
  is_surveyed_ = true;
}

}  // namespace hone::detail
