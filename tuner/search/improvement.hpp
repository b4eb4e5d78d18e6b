#pragma once

#include <cmath>
#include <numbers>

namespace hone::detail {

/// The mean gain over the best result of a normal outcome whose mean is `gap` above that result.
inline double expected_improvement(double gap, double deviation) {
  const double z = gap / deviation;
  return gap * std::erfc(-z / std::numbers::sqrt2) / 2 +
         deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

/// An upper bound on that, which rules out most candidates without an exponential.
inline double improvement_bound(double gap, double deviation) {
  if (gap >= 0) return gap + deviation;
  const double square = gap * gap / (deviation * deviation);
  return 0.4 * deviation / ((1 + square) * (1 + square / 2));
}

}  // namespace hone::detail
