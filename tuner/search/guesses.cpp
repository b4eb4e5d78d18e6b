#include "tuner/search/guesses.hpp"

#include <algorithm>

#include "tuner/search/draw.hpp"
#include "tuner/search/watch.hpp"

namespace hone::detail {

std::vector<Point> landmarks(const DynamicSpace& space) {
  constexpr std::size_t most_stops = 64;
  std::size_t stops = 2;
  for (const Parameter& parameter : space.parameters)
    stops = std::clamp(parameter.values.size(), stops, most_stops);
  std::vector<Point> points{space.default_point()};
  for (std::size_t stop = 0; stop < stops; ++stop) {
    Point& point = points.emplace_back();
    for (const Parameter& parameter : space.parameters)
      point.push_back(
          static_cast<std::uint32_t>(stop * (parameter.values.size() - 1) / (stops - 1)));
  }
  return points;
}

void nudge(const DynamicSpace& space, const Route& route, Random& random, Point& point) {
  for (std::uint64_t changes = 1 + random.below(4); changes > 0; --changes) {
    const std::size_t i = route[random.below(route.size())].parameter;
    // Small steps keep a sum within reach, and leaps get across a gap.
    const std::uint64_t kind = random.below(3);
    const std::uint32_t value = kind == 0   ? point[i] - 1
                                : kind == 1 ? point[i] + 1
                                            : draw_value(space.parameters[i], random);
    if (value < space.parameters[i].values.size()) point[i] = value;
  }
}

bool meets(const DynamicSpace& space, const Route& route, const Point& point) {
  Watch::heed();
  return std::ranges::all_of(route, [&](const Level& level) { return level.holds(space, point); });
}

}  // namespace hone::detail
