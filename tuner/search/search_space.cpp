#include "hone/tuner/search_space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "hone/dsl/error.hpp"
#include "tuner/search/draw.hpp"
#include "tuner/search/first_point.hpp"
#include "tuner/search/point_table.hpp"
#include "tuner/search/walk.hpp"

namespace hone {

using detail::Level;
using detail::Route;
using detail::Walk;

namespace {

constexpr std::uint64_t counting_steps = 1'000'000'000;

void check_shape(const DynamicSpace& space) {
  for (const Parameter& parameter : space.parameters) {
    if (parameter.values.empty()) {
      throw UsageError(fmt::format("the space is empty: '{}' has no values", parameter.name));
    }
    if (parameter.default_index >= parameter.values.size()) {
      throw UsageError(fmt::format("the default of '{}' is not one of its values", parameter.name));
    }
  }
  for (const Constraint& constraint : space.constraints) {
    const auto exists = [&](std::size_t i) { return i < space.parameters.size(); };
    if (!constraint.holds || !std::ranges::all_of(constraint.parameters, exists)) {
      throw UsageError(fmt::format("the constraint \"{}\" needs a test and parameters of the space",
                                   constraint.name));
    }
  }
}

bool in_range(const std::vector<Parameter>& parameters, const Point& point) {
  return std::ranges::equal(point, parameters, [](std::uint32_t value, const Parameter& parameter) {
    return value < parameter.values.size();
  });
}

/// The valid choices along a route of which few are valid, listed when they are first needed.
class SparseRoute {
 public:
  /// False if they are too many, or too slow to find.
  bool draw(const DynamicSpace& space, const Route& route, Random& random, Point& point) {
    std::call_once(is_listed_, [&] { list(space, route); });
    if (values_.empty()) return false;
    const std::size_t first = random.below(values_.size() / route.size()) * route.size();
    for (std::size_t i = 0; i < route.size(); ++i) point[route[i].parameter] = values_[first + i];
    return true;
  }

 private:
  void list(const DynamicSpace& space, const Route& route) {
    constexpr std::size_t most_values = 4 << 20;
    Walk walk(space, route, 8 << 20);
    while (values_.size() < most_values && walk.next()) {
      for (const Level& level : route) values_.push_back(walk.point()[level.parameter]);
    }
    if (walk.gave_up() || values_.size() >= most_values) values_ = {};
  }

  std::once_flag is_listed_;
  std::vector<std::uint32_t> values_;
};

/// Draws the route's parameters. Rejection is uniform, so it goes first, and then a list.
/// Backtracking is not uniform, but it still works where both fail.
bool draw(const DynamicSpace& space, const Route& route, SparseRoute& sparse, Random& random,
          Point& point) {
  const auto draw_level = [&](const Level& level) {
    point[level.parameter] = detail::draw_value(space.parameters[level.parameter], random);
    return std::ranges::all_of(level.constraints,
                               [&](std::size_t c) { return space.constraints[c].holds(point); });
  };
  for (int attempt = 0; attempt < 256; ++attempt) {
    if (std::ranges::all_of(route, draw_level)) return true;
  }
  if (sparse.draw(space, route, random, point)) return true;
  for (std::uint64_t steps = 1 << 8; steps < (1 << 17); steps += steps / 4) {
    Walk walk(space, route, steps, random);
    if (!walk.next()) continue;
    for (const Level& level : route) point[level.parameter] = walk.point()[level.parameter];
    return true;
  }
  return false;
}

}  // namespace

struct SearchSpace::State {
  DynamicSpace space;
  /// The points of a space that was given as a list, or null.
  std::shared_ptr<const detail::PointTable> listed;
  std::vector<Route> routes;
  Route whole_route;
  Point known_valid;
  /// Beside `routes`.
  mutable std::vector<SparseRoute> sparse;
};

SearchSpace::SearchSpace(DynamicSpace space) {
  check_shape(space);
  State state{std::move(space)};
  state.known_valid = detail::first_valid_point(state.space);
  state.routes = detail::independent_routes(state.space);
  state.sparse = std::vector<SparseRoute>(state.routes.size());
  state.whole_route = detail::whole_route(state.space);
  state_ = std::make_shared<State>(std::move(state));
}

SearchSpace::SearchSpace(std::vector<Parameter> parameters, const std::vector<Point>& points) {
  DynamicSpace space{std::move(parameters)};
  check_shape(space);
  if (points.empty()) throw UsageError("the space is empty: it lists no configs");
  const auto listed = std::make_shared<detail::PointTable>();
  for (const Point& point : points) {
    if (!in_range(space.parameters, point)) {
      throw UsageError("a listed point must hold the position of one value for each parameter");
    }
    listed->insert(point);
  }
  std::vector<std::size_t> all(space.parameters.size());
  std::iota(all.begin(), all.end(), 0);
  space.constraints.push_back({"the config is listed", std::move(all),
                               [listed](auto point) { return listed->contains(point); }});
  state_ = std::make_shared<State>(State{std::move(space), listed});
}

const DynamicSpace& SearchSpace::description() const { return state_->space; }

const std::vector<Parameter>& SearchSpace::parameters() const { return state_->space.parameters; }

double SearchSpace::cartesian() const {
  double product = 1;
  for (const Parameter& parameter : parameters()) {
    product *= static_cast<double>(parameter.values.size());
  }
  return product;
}

bool SearchSpace::valid(const Point& point) const {
  return in_range(parameters(), point) &&
         std::ranges::all_of(state_->space.constraints,
                             [&](const Constraint& constraint) { return constraint.holds(point); });
}

Point SearchSpace::sample(Random& random) const {
  if (const auto& listed = state_->listed) return (*listed)[random.below(listed->size())];
  Point point = state_->known_valid;
  for (std::size_t i = 0; i < state_->routes.size(); ++i) {
    const Route& route = state_->routes[i];
    if (draw(state_->space, route, state_->sparse[i], random, point)) continue;
    for (const Level& level : route) point[level.parameter] = state_->known_valid[level.parameter];
  }
  return point;
}

std::vector<Point> SearchSpace::neighbours(const Point& point) const {
  std::vector<Point> found;
  if (!in_range(parameters(), point)) return found;
  Point other = point;
  for (std::size_t i = 0; i < point.size(); ++i) {
    for (other[i] = 0; other[i] < parameters()[i].values.size(); ++other[i]) {
      if (other[i] != point[i] && valid(other)) found.push_back(other);
    }
    other[i] = point[i];
  }
  return found;
}

std::uint64_t SearchSpace::count() const {
  if (state_->listed) return state_->listed->size();
  std::uint64_t total = 1;
  for (const Route& route : state_->routes) {
    double combinations = 1;
    for (const Level& level : route)
      combinations *= double(parameters()[level.parameter].values.size());
    // A walk that has no hope of ending is not begun.
    const bool is_hopeless = combinations > counting_steps &&
                             detail::estimated_steps(state_->space, route) > counting_steps;
    Walk walk(state_->space, route, is_hopeless ? 0 : counting_steps);
    std::uint64_t choices = 0;
    while (walk.next()) ++choices;
    if (walk.gave_up() || __builtin_mul_overflow(total, choices, &total)) {
      throw UsageError(
          fmt::format("a space of {:.3g} combinations is too large to count in the limit of 10^9 "
                      "steps; it can still be searched",
                      cartesian()));
    }
  }
  return total;
}

void SearchSpace::for_each(const std::function<bool(const Point&)>& visit) const {
  if (const auto& listed = state_->listed) {
    for (std::size_t i = 0; i < listed->size(); ++i) {
      if (!visit((*listed)[i])) return;
    }
    return;
  }
  for (Walk walk(state_->space, state_->whole_route); walk.next();) {
    if (!visit(walk.point())) return;
  }
}

std::optional<std::vector<Point>> SearchSpace::list(std::size_t limit) const {
  std::vector<Point> points;
  if (const auto& listed = state_->listed) {
    if (listed->size() > limit) return std::nullopt;
    for (std::size_t i = 0; i < listed->size(); ++i) points.push_back((*listed)[i]);
    return points;
  }
  // Counting first spares the memory of a list that would be thrown away.
  const std::uint64_t steps = (1 << 20) + 256 * std::min<std::uint64_t>(limit, counting_steps);
  double total = 1;
  for (const Route& route : state_->routes) {
    Walk walk(state_->space, route, steps);
    double choices = 0;
    while (walk.next()) {
      if (++choices * total > static_cast<double>(limit)) return std::nullopt;
    }
    if (walk.gave_up()) return std::nullopt;
    total *= choices;
  }
  for_each([&](const Point& point) {
    points.push_back(point);
    return true;
  });
  return points;
}

}  // namespace hone
