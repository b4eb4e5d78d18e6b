#pragma once

#include <set>

#include "hone/dsl/dynamic_space.hpp"

namespace hone::checker {

/// Distinct configs of a space, the default first. Every other one is among those that a search
/// would try. The rest need only meet what is required, since a larger problem may prefer them.
class Sampler {
 public:
  /// The parameters of `fixed` keep its values. Throws UsageError for an unknown name or value.
  Sampler(DynamicSpace space, const Settings& fixed, std::uint64_t seed);

  /// Nothing once there are no more.
  std::optional<Settings> next();

 private:
  bool extend(Point& point, std::size_t position, bool preferred);

  DynamicSpace space_;
  Point start_;
  std::vector<bool> fixed_;
  /// For each parameter, the constraints that read no later one.
  std::vector<std::vector<std::size_t>> decided_;
  std::set<Point> taken_;
  std::uint64_t seed_, draws_ = 0;
  std::int64_t steps_left_ = 0;
  bool has_preferred_ = true;
};

}  // namespace hone::checker
