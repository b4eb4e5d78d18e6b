#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "hone/dsl/dynamic_space.hpp"

namespace hone {
namespace detail {
class Listing;
}

/// Seeded random numbers that are the same with every compiler and standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  std::uint64_t next();
  /// Uniform in [0, bound). The bound must be positive.
  std::uint64_t below(std::uint64_t bound);
  /// Uniform in [0, 1).
  double uniform();

 private:
  std::uint64_t state_;
};

/// The configs that a search may try: those that meet every constraint, required or not.
/// Copies are cheap and share their state, which is safe to read from several threads.
class SearchSpace {
 public:
  /// Throws UsageError, naming the constraint at fault, if no config is valid.
  explicit SearchSpace(DynamicSpace space);
  /// A space that holds the listed points and no others, as a recording does.
  SearchSpace(std::vector<Parameter> parameters, const std::vector<Point>& points);

  [[nodiscard]] const DynamicSpace& description() const;
  [[nodiscard]] const std::vector<Parameter>& parameters() const;
  /// The number of combinations before constraints. It may be past the range of an integer.
  [[nodiscard]] double cartesian() const;
  [[nodiscard]] bool valid(const Point& point) const;
  /// A random valid point. It does not list the space.
  [[nodiscard]] Point sample(Random& random) const;
  /// The valid points that differ from `point` in one parameter.
  [[nodiscard]] std::vector<Point> neighbours(const Point& point) const;
  /// The number of valid points. Throws UsageError if it is 2^64 or more, or if parameters that
  /// constraints tie together take more than 10^9 steps to walk through.
  [[nodiscard]] std::uint64_t count() const;
  /// Visits the valid points in a fixed order, until `visit` returns false.
  void for_each(const std::function<bool(const Point&)>& visit) const;
  /// The valid points, or nothing if there are more than `limit` or they are very slow to find.
  [[nodiscard]] std::optional<std::vector<Point>> list(std::size_t limit) const;

 private:
  friend class detail::Listing;
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace hone
