#pragma once

// An atomic load, and the atomic minimum and maximum of real numbers, under the rules of the other
// atomics.

#include "hone/dsl/memory.hpp"

namespace hone::extras {

/// What the element holds now. Unlike a plain load it may meet other threads' atomics, so a loop
/// can wait for one of those.
template <detail::AtomicInteger T>
Value<T> atomic_load(const Element<T>& element, Location where = Location::current()) {
  return element.atomically(detail::Atomic::load, {Value<T>(T{0}, where).operand()});
}

/// Leaves the smaller in the element, and returns the old value. Of a NaN and a number, it leaves
/// the number.
template <std::floating_point T>
Value<T> atomic_min(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::min, {value.operand()});
}

/// As `atomic_min`, for the larger.
template <std::floating_point T>
Value<T> atomic_max(const Element<T>& element, detail::ValueOf<T> value) {
  return element.atomically(detail::Atomic::max, {value.operand()});
}

}  // namespace hone::extras
