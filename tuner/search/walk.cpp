#include "tuner/search/walk.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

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

}  // namespace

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

double estimated_steps(const DynamicSpace& space, const Route& route) {
  std::size_t steps_per_path = 1;
  for (const Level& level : route)
    steps_per_path += space.parameters[level.parameter].values.size();
  const std::size_t paths = 1 + 500'000 / steps_per_path;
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
        if (std::ranges::all_of(level.constraints,
                                [&](std::size_t c) { return space.constraints[c].holds(point); }))
          valid.push_back(value);
      }
      if (valid.empty()) break;
      width *= double(valid.size());
      point[level.parameter] = valid[random.below(valid.size())];
    }
  }
  return total / double(paths);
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
    --steps_;
    std::uint32_t& value = point_[level.parameter];
    if (taken_[depth_]++ == 0) {
      value = random_ != nullptr ? static_cast<std::uint32_t>(random_->below(size)) : 0;
    } else if (++value == size) {
      value = 0;
    }
    if (!std::ranges::all_of(level.constraints, [&](std::size_t c) { return holds(c); })) continue;
    if (depth_ + 1 == route_.size()) return true;
    ++depth_;
  }
  return false;
}

}  // namespace hone::detail
