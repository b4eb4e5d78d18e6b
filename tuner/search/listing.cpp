#include "tuner/search/listing.hpp"

#include <ranges>

namespace hone::detail {

void Listing::Part::add(std::span<const std::uint32_t> point) {
  for (const Level& level : route) values.push_back(point[level.parameter]);
  ++count;
}

std::optional<Listing> Listing::along(const DynamicSpace& space, std::span<const Route> routes,
                                      std::size_t limit, std::uint64_t steps) {
  Listing listing;
  for (const Route& route : routes) {
    Part& part = listing.parts_.emplace_back(Part{route});
    const std::size_t room = limit / listing.size_;
    const bool has_ended = walk_through(space, route, steps, [&](const Point& point) {
      part.add(point);
      return part.count <= room;
    });
    if (!has_ended || part.count > room) return std::nullopt;
    listing.size_ *= part.count;
  }
  return listing;
}

void Listing::write(std::size_t number, Point& point) const {
  for (const Part& part : std::views::reverse(parts_)) {
    std::size_t next = number % part.count * part.route.size();
    for (const Level& level : part.route) point[level.parameter] = part.values[next++];
    number /= part.count;
  }
}

std::optional<std::uint64_t> count_up_to(const DynamicSpace& space, std::uint64_t limit) {
  constexpr std::uint64_t steps = 1 << 22;
  std::uint64_t total = 1;
  for (const Route& route : independent_routes(space)) {
    const std::uint64_t room = limit / total;
    std::uint64_t choices = 0;
    if (!walk_through(space, route, steps, [&](const Point&) { return ++choices <= room; }))
      return std::nullopt;
    if (choices > room) return limit;
    total *= choices;
  }
  return total;
}

}  // namespace hone::detail
