#pragma once

// What an expression can still come to, when only some of its variables have their values.

#include <cmath>

#include "tuner/t1/expression.hpp"

namespace hone::t1 {

/// Bounds on a number. By default it stands for any value, of any type.
struct Bounds {
  double low = -HUGE_VAL, high = HUGE_VAL;

  /// Of all these values.
  static Bounds of(std::span<const Object> values);
  bool operator==(const Bounds&) const = default;
};

/// False only if the expression is false whatever values the open variables take. `open` has their
/// bounds, and null for those that `values` gives. Both are in the order of its `variables()`.
bool may_hold(const Expression& expression, std::span<const Object> values,
              std::span<const Bounds* const> open);

}  // namespace hone::t1
