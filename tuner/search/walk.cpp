#include "tuner/search/walk.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tuner/search/foresight.hpp"
#include "tuner/search/watch.hpp"

namespace hone::detail {
namespace {

constexpr double most_remembered_verdicts = 1 << 20;

/// The combinations of a constraint's parameters, leaving out those that are already chosen.
double combinations(const DynamicSpace& space, std::size_t constraint,
                    const std::vector<bool>& chosen) {
  double product = 1;
  for (const std::size_t i : space.constraints[constraint].parameters) {
    if (!chosen[i]) product *= static_cast<double>(space.parameters[i].values.size());
  }
  return product;
}

/// One whose verdicts can be remembered is quicker to test on them all.
bool is_worth_foreseeing(const DynamicSpace& space, std::size_t constraint) {
  return space.constraints[constraint].holds.target<TestWithForesight>() != nullptr &&
         combinations(space, constraint, std::vector<bool>(space.parameters.size())) >
             most_remembered_verdicts;
}

}  // namespace

bool Level::holds(const DynamicSpace& space, const Point& point) const {
  return std::ranges::all_of(constraints,
                             [&](std::size_t c) { return space.constraints[c].holds(point); });
}

bool Level::may_hold(const DynamicSpace& space, const Point& point) const {
  return std::ranges::all_of(foreseeing, [&](std::size_t c) {
    return space.constraints[c].holds.target<TestWithForesight>()->may_hold(point, chosen);
  });
}

std::vector<Route> independent_routes(const DynamicSpace& space,
                                      const std::vector<std::size_t>& constraints) {
  const auto reads = [&](std::size_t c) -> const auto& { return space.constraints[c].parameters; };
  std::vector<std::size_t> open = constraints;
  std::erase_if(open, [&](std::size_t c) { return reads(c).empty(); });
  std::vector<bool> chosen(space.parameters.size());
  const auto is_chosen = [&](std::size_t i) -> bool { return chosen[i]; };
  const auto is_detached = [&](std::size_t c) { return std::ranges::none_of(reads(c), is_chosen); };

  std::vector<Route> routes;
  while (!open.empty()) {
    const std::size_t cheapest = std::ranges::min(open, {}, [&](std::size_t c) {
      return std::pair(is_detached(c), combinations(space, c, chosen));
    });
    if (is_detached(cheapest)) routes.emplace_back();
    for (const std::size_t parameter : reads(cheapest)) {
      if (chosen[parameter]) continue;
      chosen[parameter] = true;
      Level level{parameter};
      std::vector<std::size_t> still_open;
      for (const std::size_t c : open) {
        (std::ranges::all_of(reads(c), is_chosen) ? level.constraints : still_open).push_back(c);
      }
      open = std::move(still_open);
      for (const std::size_t c : open) {
        if (std::ranges::count(reads(c), parameter) > 0 && is_worth_foreseeing(space, c))
          level.foreseeing.push_back(c);
      }
      if (!level.foreseeing.empty()) level.chosen = chosen;
      routes.back().push_back(std::move(level));
    }
  }
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (!chosen[i]) routes.push_back({Level{i}});
  }
  return routes;
}

std::vector<Route> independent_routes(const DynamicSpace& space) {
  std::vector<std::size_t> all(space.constraints.size());
  std::iota(all.begin(), all.end(), 0);
  return independent_routes(space, all);
}

Route whole_route(const DynamicSpace& space) {
  Route whole;
  for (const Route& route : independent_routes(space)) {
    whole.insert(whole.end(), route.begin(), route.end());
  }
  return whole;
}

double estimated_steps(const DynamicSpace& space, const Route& route, std::size_t effort) {
  std::size_t steps_per_path = 1;
  for (const Level& level : route)
    steps_per_path += space.parameters[level.parameter].values.size();
  const std::size_t paths = 1 + effort / steps_per_path;
  Random random(0);
  Point point(space.parameters.size());
  double total = 0;
  for (std::size_t path = 0; path < paths; ++path) {
    double width = 1;
    for (const Level& level : route) {
      const std::size_t size = space.parameters[level.parameter].values.size();
      total += width * double(size);
      std::vector<std::uint32_t> valid;
      for (std::uint32_t& value = point[level.parameter] = 0; value < size; ++value) {
        if (value % 64 == 0) Watch::heed();
        if (level.holds(space, point) && level.may_hold(space, point)) valid.push_back(value);
      }
      if (valid.empty()) break;
      width *= double(valid.size());
      point[level.parameter] = valid[random.below(valid.size())];
    }
  }
  return total / double(paths);
}

std::uint64_t steps_worth_taking(const DynamicSpace& space, const Route& route, std::uint64_t steps,
                                 std::size_t effort) {
  Route blind = route;
  bool foresees = false;
  for (Level& level : blind) foresees |= !std::exchange(level.foreseeing, {}).empty();
  if (estimated_steps(space, blind, effort) <= double(steps)) return steps;
  steps = std::min<std::uint64_t>(steps, 1 << 22);
  return foresees && estimated_steps(space, route, effort) <= double(steps) ? steps : 0;
}

Walk::Walk(const DynamicSpace& space, const Route& route, std::uint64_t steps, Random& random)
    : Walk(space, route, 0) {
  steps_ = steps;
  random_ = &random;
}

Walk::Walk(const DynamicSpace& space, const Route& route, std::uint64_t steps)
    : space_(space),
      route_(route),
      steps_(steps),
      point_(space.parameters.size()),
      taken_(route.size()),
      verdicts_(space.constraints.size()) {
  for (const Parameter& parameter : space.parameters) {
    sizes_.push_back(static_cast<std::uint32_t>(parameter.values.size()));
  }
  const std::vector<bool> none(space.parameters.size());
  for (const Level& level : route) {
    for (const std::size_t c : level.constraints) {
      const double size = combinations(space, c, none);
      if (size <= std::min(most_remembered_verdicts, static_cast<double>(steps))) {
        verdicts_[c].resize(static_cast<std::size_t>(size));
      }
    }
  }
}

bool Walk::holds(std::size_t constraint) {
  const Constraint& tested = space_.constraints[constraint];
  if (verdicts_[constraint].empty()) return tested.holds(point_);
  std::size_t key = 0;
  for (const std::size_t i : tested.parameters) key = key * sizes_[i] + point_[i];
  Verdict& verdict = verdicts_[constraint][key];
  if (verdict == Verdict::unknown)
    verdict = tested.holds(point_) ? Verdict::holds : Verdict::broken;
  return verdict == Verdict::holds;
}

bool Walk::next() {
  if (route_.empty()) return !std::exchange(ended_, true);
  while (steps_ > 0) {
    const Level& level = route_[depth_];
    const std::uint32_t size = sizes_[level.parameter];
    if (taken_[depth_] == size) {
      if (depth_ == 0) return false;
      taken_[depth_--] = 0;
      continue;
    }
    if (--steps_ % 64 == 0) Watch::heed();
    std::uint32_t& value = point_[level.parameter];
    if (taken_[depth_]++ == 0) {
      value = random_ != nullptr ? static_cast<std::uint32_t>(random_->below(size)) : 0;
    } else if (++value == size) {
      value = 0;
    }
    if (!std::ranges::all_of(level.constraints, [&](std::size_t c) { return holds(c); })) continue;
    if (depth_ + 1 == route_.size()) return true;
    if (level.foreseeing.empty() || level.may_hold(space_, point_)) ++depth_;
  }
  return false;
}

bool walk_through(const DynamicSpace& space, const Route& route, std::uint64_t steps,
                  const Visit& visit) {
  Walk walk(space, route, steps);
  const auto ends_within = [&](std::uint64_t allowed) {
    for (walk.allow(allowed); walk.next();) {
      if (!visit(walk.point())) return true;
    }
    return !walk.gave_up();
  };
  // Most walks are over sooner than an estimate would be.
  const std::uint64_t first = std::min<std::uint64_t>(steps, 1 << 17);
  if (ends_within(first)) return true;
  // The estimate is rough, so it gets a margin.
  return first < steps &&
         ends_within(std::min(steps - first, steps_worth_taking(space, route, 2 * steps)));
}

std::optional<Point> by_restarts(const DynamicSpace& space, const Route& route, std::uint64_t steps,
                                 Random& random, const Visit& is_wanted) {
  for (std::uint64_t length = 1 << 10, spent = 0; spent < steps; length += length / 16) {
    Walk walk(space, route, length, random);
    while (walk.next()) {
      if (is_wanted(walk.point())) return walk.point();
    }
    if (!walk.gave_up()) break;
    spent += length;
  }
  return std::nullopt;
}

}  // namespace hone::detail
