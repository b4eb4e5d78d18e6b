#pragma once

#include "hone/dsl/dynamic_space.hpp"

namespace hone::detail {

/// A `Constraint::holds` that can also rule out a point of which only a part is chosen. A walk then
/// leaves a hopeless start at once, and not after every way to finish it.
struct TestWithForesight {
  std::function<bool(std::span<const std::uint32_t> point)> holds;
  /// False only if no values of the other parameters make it hold. It does not throw.
  std::function<bool(std::span<const std::uint32_t> point, const std::vector<bool>& chosen)>
      may_hold;

  bool operator()(std::span<const std::uint32_t> point) const { return holds(point); }
};

}  // namespace hone::detail
