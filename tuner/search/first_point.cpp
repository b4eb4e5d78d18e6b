#include "tuner/search/first_point.hpp"

#include <fmt/format.h>

#include <numeric>

#include "hone/dsl/error.hpp"
#include "support/text.hpp"
#include "tuner/search/guesses.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t search_steps = 1 << 26;
/// Finding the culprit takes two searches for each constraint, so those are kept shorter.
constexpr std::uint64_t blame_steps = 1 << 20;

struct Outcome {
  std::optional<Point> point;
  bool gave_up = false;
};

std::optional<Point> near_a_landmark(const DynamicSpace& space, const Route& route,
                                     std::uint64_t attempts, Random& random) {
  const std::vector<Point> marks = landmarks(space);
  for (std::uint64_t attempt = 0; attempt < attempts; ++attempt) {
    Point point = marks[attempt % marks.size()];
    if (attempt >= marks.size()) nudge(space, route, random, point);
    if (meets(space, route, point)) return point;
  }
  return std::nullopt;
}

/// The quick ways go first. Only a whole walk proves that there is nothing.
Outcome solve(const DynamicSpace& space, const Route& route, std::uint64_t steps) {
  Random random(0);
  const auto any = [](const Point&) { return true; };
  std::optional<Point> found = by_restarts(space, route, steps >> 10, random, any);
  const auto keep = [&](const Point& point) {
    found = point;
    return false;
  };
  if (found || walk_through(space, route, steps >> 10, keep)) return {found};
  found = near_a_landmark(space, route, steps >> 9, random);
  if (!found) found = by_restarts(space, route, steps >> 3, random, any);
  if (found || walk_through(space, route, steps, keep)) return {found};
  return {std::nullopt, true};
}

Outcome solve_all(const DynamicSpace& space, const std::vector<std::size_t>& constraints,
                  std::uint64_t steps) {
  Point point(space.parameters.size());
  for (const std::size_t c : constraints) {
    if (space.constraints[c].parameters.empty() && !space.constraints[c].holds(point)) return {};
  }
  for (const Route& route : independent_routes(space, constraints)) {
    Outcome outcome = solve(space, route, steps);
    if (!outcome.point) return outcome;
    for (const Level& level : route) point[level.parameter] = (*outcome.point)[level.parameter];
  }
  return {point};
}

/// The first constraint that leaves nothing, and the earlier ones that it conflicts with.
std::string blame(const DynamicSpace& space) {
  std::vector<std::size_t> guilty;
  do {
    guilty.push_back(guilty.size());
  } while (guilty.size() < space.constraints.size() && solve_all(space, guilty, blame_steps).point);

  const auto reads = [&](std::size_t c, std::size_t parameter) {
    return std::ranges::count(space.constraints[c].parameters, parameter) > 0;
  };
  const std::size_t last = guilty.back();
  for (std::size_t c = last; c-- > 0;) {
    std::vector<std::size_t> others = guilty;
    std::erase(others, c);
    // A later constraint may be unsafe to evaluate without one that guards it.
    const bool may_guard = std::ranges::any_of(others, [&](std::size_t later) {
      return later > c && std::ranges::all_of(space.constraints[c].parameters,
                                              [&](std::size_t i) { return reads(later, i); });
    });
    if (!may_guard && !solve_all(space, others, blame_steps).point) guilty = std::move(others);
  }
  guilty.pop_back();
  const auto quoted = [&](std::size_t c) { return '"' + space.constraints[c].name + '"'; };
  return fmt::format("the constraint {} rules out every config{}", quoted(last),
                     guilty.empty() ? "" : " that meets " + join(guilty, quoted, " and "));
}

}  // namespace

Point first_valid_point(const DynamicSpace& space) {
  Point point = space.default_point();
  if (std::ranges::all_of(space.constraints, [&](const Constraint& c) { return c.holds(point); })) {
    return point;
  }
  std::vector<std::size_t> all(space.constraints.size());
  std::iota(all.begin(), all.end(), 0);
  const Outcome outcome = solve_all(space, all, search_steps);
  if (outcome.point) return *outcome.point;
  if (!outcome.gave_up) throw UsageError("the space is empty: " + blame(space));
  throw UsageError(fmt::format(
      "found no valid config in a long search: it seems that {}; give a default that is valid",
      blame(space)));
}

}  // namespace hone::detail
