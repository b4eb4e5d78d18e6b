#include "tuner/search/snap.hpp"

#include <algorithm>
#include <queue>

#include "tuner/search/point_table.hpp"
#include "tuner/search/watch.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t most_examined = 600;
constexpr std::size_t sample_size = 512;

double middle(const Parameter& parameter, std::uint32_t index) {
  return (index + 0.5) / static_cast<double>(parameter.values.size());
}

}  // namespace

Snap::Snap(SearchSpace space) : space_(std::move(space)) {}

std::vector<double> Snap::position_of(const Point& point) const {
  std::vector<double> position(point.size());
  for (std::size_t i = 0; i < point.size(); ++i)
    position[i] = middle(space_.parameters()[i], point[i]);
  return position;
}

double Snap::distance(const Point& point, std::span<const double> position) const {
  const std::vector<Parameter>& parameters = space_.parameters();
  double sum = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const double gap = middle(parameters[i], point[i]) - position[i];
    sum += gap * gap;
  }
  return sum;
}

Point Snap::operator()(std::span<const double> position) {
  const std::vector<Parameter>& parameters = space_.parameters();
  Point point(parameters.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    const auto size = static_cast<double>(parameters[i].values.size());
    point[i] = static_cast<std::uint32_t>(std::clamp(position[i] * size, 0.0, size - 1));
  }
  if (space_.valid(point)) return point;

  using Entry = std::pair<double, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> closest;
  PointTable seen;
  closest.emplace(0, seen.insert(point).first);
  while (!closest.empty() && seen.size() < most_examined) {
    Watch::heed();
    point = seen[closest.top().second];
    closest.pop();
    if (space_.valid(point)) return point;
    for (std::size_t i = 0; i < point.size(); ++i) {
      const std::uint32_t own = point[i];
      for (const std::uint32_t next : {own - 1, own + 1}) {
        if (next >= parameters[i].values.size()) continue;
        point[i] = next;
        const auto [number, is_new] = seen.insert(point);
        if (is_new) closest.emplace(distance(point, position), number);
      }
      point[i] = own;
    }
  }

  for (Random random(0); sample_.size() < sample_size;) sample_.push_back(space_.sample(random));
  const auto distance_of = [&](const Point& other) { return distance(other, position); };
  point = *std::ranges::min_element(sample_, {}, distance_of);
  while (true) {
    const Point before = point;
    for (const Point& neighbour : space_.neighbours(before)) {
      if (distance_of(neighbour) < distance_of(point)) point = neighbour;
    }
    if (point == before) return point;
  }
}

}  // namespace hone::detail
