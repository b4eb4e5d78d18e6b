#pragma once

// Functions of a thread's tiles. Each takes a ValueTile, a RegisterTile, or Values as a vector.

#include <bit>

#include "hone/dsl/groups.hpp"
#include "hone/extras/register_tile.hpp"

namespace hone::detail {

template <class T>
T element_of_tile(const extras::ValueTile<T>&);
template <class T>
T element_of_tile(const extras::RegisterTile<T>&);
template <class T>
T element_of_tile(const Values<T>&);

/// The element type of anything that converts to a ValueTile.
template <class S>
using register_element_t = decltype(element_of_tile(std::declval<const S&>()));

}  // namespace hone::detail

namespace hone::extras {

/// The products `a[i] * b[j]`, in `a.size()` rows and `b.size()` columns. `a` may be one value.
template <class A, class B, class T = detail::register_element_t<B>>
Products<T> outer(const A& a, const B& b, Location where = Location::current()) {
  const auto column = [&](const ValueTile<T>& tile) {
    return ValueTile<T>(tile.size(), 1, [&](int i) { return tile[i]; }, where);
  };
  if constexpr (std::convertible_to<const A&, Value<T>>) {
    return {ValueTile<T>(Values<T>{Value<T>(a, where)}, where), column({b, where}), where};
  } else {
    return {column({a, where}), column({b, where}), where};
  }
}

/// A matrix times a vector: the dot product of each row of `a` with `x`, summed in order.
template <class A, class X, class T = detail::register_element_t<A>,
          class = detail::register_element_t<X>>
Products<T> dot(const A& a, const X& x, Location where = Location::current()) {
  return {ValueTile<T>(a, where), ValueTile<T>(x, where).values(), where};
}

/// The tile with its rows as columns.
template <class S, class T = detail::register_element_t<S>>
ValueTile<T> transposed(const S& source, Location where = Location::current()) {
  const ValueTile<T> tile(source, where);
  const auto element = [&](int i) { return tile(i % tile.rows(), i / tile.rows()); };
  return ValueTile<T>(tile.cols(), tile.rows(), element, where);
}

/// Casts each element.
template <class To, class S, class T = detail::register_element_t<S>>
ValueTile<To> cast(const S& source, Location where = Location::current()) {
  const ValueTile<T> tile(source, where);
  const auto element = [&](int i) { return hone::cast<To>(tile[i]); };
  return ValueTile<To>(tile.rows(), tile.cols(), element, where);
}

/// Sums each element over the lanes of a group that lie a multiple of `apart` from this one. Both
/// numbers are powers of two. Every thread of the block must make the call.
template <class S, class T = detail::register_element_t<S>>
ValueTile<T> strided_sum(const S& source, int lanes, int apart,
                         Location where = Location::current()) {
  if (!std::has_single_bit(unsigned(lanes)) || !std::has_single_bit(unsigned(apart)) ||
      apart > lanes) {
    detail::fail(where, "strided_sum needs powers of two with apart <= lanes, not lanes=" +
                            std::to_string(lanes) + " and apart=" + std::to_string(apart));
  }
  const detail::Attribution attribution(where);
  const ValueTile<T> tile(source, where);
  Values<T> sums = tile.values();
  for (int distance = lanes / 2; distance >= apart; distance /= 2) {
    for (Value<T>& sum : sums) sum = sum + shuffle_xor(sum, distance, lanes);
  }
  return ValueTile<T>(tile.rows(), tile.cols(), [&](int i) { return sums[i]; }, where);
}

}  // namespace hone::extras
