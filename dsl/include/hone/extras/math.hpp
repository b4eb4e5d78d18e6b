#pragma once

#include "hone/dsl/math.hpp"

namespace hone::extras {

/// log(1 + a), accurate near zero too.
template <detail::Reals A>
auto log1p(const A& a, Location where = Location::current()) {
  return detail::call(detail::Op::log1p, where, a);
}

/// exp(a) - 1, accurate near zero too.
template <detail::Reals A>
auto expm1(const A& a, Location where = Location::current()) {
  return detail::call(detail::Op::expm1, where, a);
}

/// `index`, with the promise that it lies from `low` to `high`, both included. It costs nothing on
/// the device, and can prove that 32-bit indices will do. The checker tests the promise. On a
/// device, a broken one is undefined.
[[nodiscard]] inline Index assume(Index index, Index low, Index high,
                                  Location where = Location::current()) {
  return detail::call(detail::Op::assume, where, index, low, high);
}

}  // namespace hone::extras
