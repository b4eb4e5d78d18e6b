#include "hone/tuner/search_space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "hone/dsl/error.hpp"
#include "tuner/search/first_point.hpp"
#include "tuner/search/route_sampler.hpp"
#include "tuner/search/watch.hpp"

namespace hone {

using detail::counting_steps;
using detail::Level;
using detail::Route;
using detail::Walk;

namespace {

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

}  // namespace

struct SearchSpace::State {
  DynamicSpace space;
  /// The points of a space that was given as a list, or null.
  std::shared_ptr<const detail::PointTable> listed;
  std::vector<Route> routes;
  Route whole_route;
  Point known_valid;
  /// Beside `routes`.
  mutable std::vector<detail::RouteSampler> samplers;
};

SearchSpace::SearchSpace(DynamicSpace space) {
  check_shape(space);
  State state{std::move(space)};
  state.known_valid = detail::first_valid_point(state.space);
  state.routes = detail::independent_routes(state.space);
  state.samplers = std::vector<detail::RouteSampler>(state.routes.size());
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
  detail::Watch::heed();
  if (const auto& listed = state_->listed) return (*listed)[random.below(listed->size())];
  Point point = state_->known_valid;
  for (std::size_t i = 0; i < state_->routes.size(); ++i)
    state_->samplers[i].draw(state_->space, state_->routes[i], state_->known_valid, random, point);
  return point;
}

std::vector<Point> SearchSpace::neighbours(const Point& point) const {
  std::vector<Point> found;
  if (!in_range(parameters(), point)) return found;
  Point other = point;
  for (std::size_t i = 0; i < point.size(); ++i) {
    for (other[i] = 0; other[i] < parameters()[i].values.size(); ++other[i]) {
      if (other[i] % 64 == 0) detail::Watch::heed();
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
    Walk walk(state_->space, route,
              combinations <= counting_steps
                  ? counting_steps
                  : detail::steps_worth_taking(state_->space, route, counting_steps, 500'000));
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
  const auto listing = detail::Listing::of(*this, limit);
  if (!listing) return std::nullopt;
  std::vector<Point> points(listing->size(), Point(parameters().size()));
  for (std::size_t i = 0; i < points.size(); ++i) listing->write(i, points[i]);
  return points;
}

std::optional<detail::Listing> detail::Listing::of(const SearchSpace& space, std::size_t limit) {
  const SearchSpace::State& state = *space.state_;
  if (!state.listed) {
    return along(state.space, state.routes, limit,
                 (1 << 20) + 256 * std::min<std::uint64_t>(limit, counting_steps));
  }
  if (state.listed->size() > limit) return std::nullopt;
  Listing listing;
  Part& all = listing.parts_.emplace_back();
  for (std::size_t i = 0; i < space.parameters().size(); ++i) all.route.push_back({i});
  for (std::size_t i = 0; i < state.listed->size(); ++i) all.add(state.listed->view(i));
  listing.size_ = all.count;
  return listing;
}

}  // namespace hone
