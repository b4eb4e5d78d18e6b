#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "hone/tuner/search_space.hpp"

namespace hone::detail {

/// One parameter to choose, and the constraints that can be tested once it is chosen. They keep
/// their declared order, so one that guards another (against a zero divisor, say) runs first.
struct Level {
  std::size_t parameter = 0;
  std::vector<std::size_t> constraints;
  /// Those that read it and later ones too, and have foresight; and what is chosen by then.
  std::vector<std::size_t> foreseeing;
  std::vector<bool> chosen;

  [[nodiscard]] bool holds(const DynamicSpace& space, const Point& point) const;
  [[nodiscard]] bool may_hold(const DynamicSpace& space, const Point& point) const;
};
using Route = std::vector<Level>;

/// Splits the parameters into routes that none of the given constraints ties together, each ordered
/// to test its constraints early. Constraints that read no parameter are left out.
std::vector<Route> independent_routes(const DynamicSpace& space,
                                      const std::vector<std::size_t>& constraints);
/// The same for all of the space's constraints.
std::vector<Route> independent_routes(const DynamicSpace& space);
/// One route through every parameter.
Route whole_route(const DynamicSpace& space);

/// A walk of more steps is not worth beginning.
inline constexpr std::uint64_t counting_steps = 1'000'000'000;

/// About how many steps a whole walk takes, by Knuth's method: from the widths that random paths
/// meet. It takes about `effort` steps itself.
double estimated_steps(const DynamicSpace& space, const Route& route, std::size_t effort = 100'000);

/// How many steps to give a walk that may have `steps`: none if it has no hope of ending in them.
/// Steps with foresight are slow, so one that has hope only by that gets a few million at most.
std::uint64_t steps_worth_taking(const DynamicSpace& space, const Route& route, std::uint64_t steps,
                                 std::size_t effort = 100'000);

/// A backtracking cursor over the valid choices along a route. The space and the route must outlive
/// it. Parameters that are off the route stay at their first value.
class Walk {
 public:
  static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

  /// Takes values in order, and gives up after `steps` of them.
  Walk(const DynamicSpace& space, const Route& route, std::uint64_t steps = unlimited);
  /// Starts each level at a random value.
  Walk(const DynamicSpace& space, const Route& route, std::uint64_t steps, Random& random);

  /// Moves to the next valid point. False at the end, or when the steps have run out.
  bool next();
  [[nodiscard]] const Point& point() const { return point_; }
  [[nodiscard]] bool gave_up() const { return steps_ == 0; }
  /// Lets it go on for this many steps from here.
  void allow(std::uint64_t steps) { steps_ = steps; }

 private:
  enum class Verdict : std::uint8_t { unknown, holds, broken };

  bool holds(std::size_t constraint);

  const DynamicSpace& space_;
  const Route& route_;
  std::uint64_t steps_;
  Random* random_ = nullptr;
  Point point_;
  std::vector<std::uint32_t> sizes_;
  std::size_t depth_ = 0;
  /// For each level, how many of its values have been taken.
  std::vector<std::uint32_t> taken_;
  /// A constraint may be an interpreted expression, and a walk meets the same arguments many times.
  std::vector<std::vector<Verdict>> verdicts_;
  bool ended_ = false;
};

using Visit = std::function<bool(const Point&)>;

/// Visits the route's valid choices in order, until `visit` returns false. False if that takes more
/// than `steps`, which it finds out early where they are far too few.
bool walk_through(const DynamicSpace& space, const Route& route, std::uint64_t steps,
                  const Visit& visit);

/// A valid choice that is wanted, from many short walks with random starts, which escape a hopeless
/// early choice. They take about `steps` in all.
std::optional<Point> by_restarts(const DynamicSpace& space, const Route& route, std::uint64_t steps,
                                 Random& random, const Visit& is_wanted);

}  // namespace hone::detail
