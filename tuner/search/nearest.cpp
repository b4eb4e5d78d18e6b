#include "tuner/search/nearest.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "tuner/search/watch.hpp"

namespace hone::detail {
namespace {

/// How many parameters differ, and by how many places in all.
std::pair<int, std::int64_t> remoteness(const Point& a, const Point& b) {
  std::pair<int, std::int64_t> sum;
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum.first += a[i] != b[i] ? 1 : 0;
    sum.second += std::abs(std::int64_t{a[i]} - b[i]);
  }
  return sum;
}

/// Gives a valid point as many of the origin's values as it can take.
Point drawn_towards(const SearchSpace& space, Point point, const Point& origin) {
  for (bool moved = true; std::exchange(moved, false);) {
    Watch::heed();
    for (std::size_t i = 0; i < point.size(); ++i) {
      const std::uint32_t own = std::exchange(point[i], origin[i]);
      if (own != origin[i] && !space.valid(point)) point[i] = own;
      moved |= point[i] != own;
    }
  }
  return point;
}

}  // namespace

std::vector<Point> nearest_points(const SearchSpace& space, const Point& origin,
                                  std::size_t count) {
  const auto by_remoteness = [&](std::vector<Point>& points) {
    std::ranges::stable_sort(points, {},
                             [&](const Point& point) { return remoteness(point, origin); });
  };
  std::vector<Point> near = space.neighbours(origin), far;
  if (space.valid(origin)) near.push_back(origin);
  Random random(0);
  for (std::size_t i = 0; i < std::max<std::size_t>(count, 64); ++i) {
    near.push_back(drawn_towards(space, far.emplace_back(space.sample(random)), origin));
  }
  by_remoteness(near);

  // Where two values of the origin are at fault, only a far point escapes both.
  std::set<Point> seen;
  std::vector<Point> points;
  const auto take = [&](const std::vector<Point>& from, std::size_t up_to) {
    for (const Point& point : from) {
      if (points.size() < up_to && seen.insert(point).second) points.push_back(point);
    }
  };
  take(near, count - count / 3);
  take(far, count);
  take(near, count);
  by_remoteness(points);
  return points;
}

void make_default_valid(DynamicSpace& space) {
  const Point origin = space.default_point();
  if (space.broken(origin) == nullptr) return;
  const Point nearest = nearest_points(SearchSpace(space), origin, 1).front();
  for (std::size_t i = 0; i < nearest.size(); ++i) space.parameters[i].default_index = nearest[i];
}

}  // namespace hone::detail
