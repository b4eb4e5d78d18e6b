#pragma once

// More operations on a group, under the rules of hone/dsl/groups.hpp: a group is `lanes`
// consecutive threads, its size divides the block's, and every thread of the block must make the
// call.

#include <functional>
#include <tuple>

#include "hone/dsl/groups.hpp"

namespace hone::detail {

/// A shared array for each member of a tuple.
template <class... T>
class SharedTuples {
  using Tuple = std::tuple<Value<T>...>;

 public:
  explicit SharedTuples(int count) : arrays_{Shared<T>("parts", count)...} {}

  [[nodiscard]] Tuple read(const Index& at) const {
    return std::apply([&](const auto&... array) { return Tuple{array[at]...}; }, arrays_);
  }

  void write(const Index& at, const Tuple& tuple) const {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      ((std::get<i>(arrays_)[at] = std::get<i>(tuple)), ...);
    }(std::index_sequence_for<T...>{});
  }

  template <class Combine>
  [[nodiscard]] Tuple reduce(const Index& first, int count, int stride,
                             const Combine& combine) const {
    Tuple result = read(first);
    for (int i = 1; i < count; ++i) result = combine(result, read(first + i * stride));
    return result;
  }

 private:
  std::tuple<Shared<T>...> arrays_;
};

/// Reduces over a group whose sub-groups of `width` lanes each agree on their part. Many parts take
/// two rounds, so that neither is long.
template <class... T, class Combine>
std::tuple<Value<T>...> reduce_subgroups(const std::tuple<Value<T>...>& part, int lanes, int width,
                                         const Combine& combine, Location where) {
  const int count = lanes / width;
  int leaders = count;
  for (int divisor = 2; count > 8 && divisor * divisor <= count; ++divisor) {
    if (count % divisor == 0) leaders = divisor;
  }
  const SharedTuples<T...> parts(traced_block(-1, where) / width);
  const Index rank = thread_rank();
  const Index first = rank / lanes * count, lane = rank % lanes;
  if (inside_loop()) barrier();
  when(rank % width == 0, [&] { parts.write(rank / width, part); });
  barrier();
  if (leaders < count) {
    when(lane < leaders, [&] {
      parts.write(first + lane, parts.reduce(first + lane, count / leaders, leaders, combine));
    });
    barrier();
  }
  return parts.reduce(first, leaders, 1, combine);
}

/// Of two values with their positions, the one that comes `before` the other. A NaN comes last, and
/// the lower position breaks a tie.
template <class T, class P, class Before>
std::tuple<Value<T>, Value<P>> earlier_of(const std::tuple<Value<T>, Value<P>>& first,
                                          const std::tuple<Value<T>, Value<P>>& second,
                                          const Before& before) {
  const auto wins = [&](const Value<T>& x, const Value<T>& y) {
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself.
    return std::floating_point<T> ? any(before(x, y), all(x == x, y != y)) : before(x, y);
  };
  const auto& [a, a_at] = first;
  const auto& [b, b_at] = second;
  const Value<bool> takes_b = any(wins(b, a), all(!wins(a, b), b_at < a_at));
  return {select(takes_b, b, a), select(takes_b, b_at, a_at)};
}

}  // namespace hone::detail

namespace hone::extras {

/// A word whose bit i is set if the condition holds in lane i of the group, of up to 32 lanes.
inline Value<std::uint32_t> ballot(Value<bool> condition, int lanes,
                                   Location where = Location::current()) {
  using Word = Value<std::uint32_t>;
  constexpr int warp = 32;
  const detail::Attribution attribution(where);
  if (lanes > warp)
    detail::fail(where, "a ballot has at most 32 lanes, not " + std::to_string(lanes));
  const int width = detail::shuffle_width(lanes, where);
  const Word rank = cast<std::uint32_t>(thread_rank());
  if (width != lanes || !detail::traced_device(where).features().inline_ptx) {
    return hone::group_reduce(cast<std::uint32_t>(condition) << rank % lanes, lanes,
                              [](const Word& a, const Word& b) { return a | b; });
  }
  const Word votes = detail::apply<std::uint32_t>(detail::Op::ballot, condition);
  return lanes == warp ? votes : (votes >> (rank & (warp - lanes))) & ((1U << lanes) - 1);
}

/// Reduces values that belong together, such as a maximum and its position, and gives every lane
/// the result. `combine` takes two such tuples and returns one. It is associative and commutative,
/// so it must break ties.
template <class... T, class Combine>
  requires(detail::Exchangeable<Value<T>> && ...)
std::tuple<Value<T>...> group_reduce(const std::tuple<Value<T>...>& values, int lanes,
                                     const Combine& combine, Location where = Location::current()) {
  using Tuple = std::tuple<Value<T>...>;
  const detail::Attribution attribution(where);
  const int width = detail::shuffle_width(lanes, where);
  Tuple result = values;
  for (int distance = width / 2; distance > 0; distance /= 2) {
    // Braces fix the order of the shuffles under every host compiler.
    const Tuple other = std::apply(
        [&](const auto&... value) { return Tuple{shuffle_xor(value, distance, width)...}; },
        result);
    result = combine(result, other);
  }
  return width == lanes ? result : detail::reduce_subgroups(result, lanes, width, combine, where);
}

/// The group's largest value and the position that came with it, as a std::tuple. The lowest
/// position wins a tie, and a number wins over a NaN.
template <detail::Exchangeable S, detail::Exchangeable P>
auto group_argmax(const S& value, const P& position, int lanes,
                  Location where = Location::current()) {
  const detail::Attribution attribution(where);
  return group_reduce(
      std::tuple<Value<detail::element_t<S>>, Value<detail::element_t<P>>>(value, position), lanes,
      [](const auto& a, const auto& b) { return detail::earlier_of(a, b, std::greater<>{}); });
}

/// As `group_argmax`, for the smallest value.
template <detail::Exchangeable S, detail::Exchangeable P>
auto group_argmin(const S& value, const P& position, int lanes,
                  Location where = Location::current()) {
  const detail::Attribution attribution(where);
  return group_reduce(
      std::tuple<Value<detail::element_t<S>>, Value<detail::element_t<P>>>(value, position), lanes,
      [](const auto& a, const auto& b) { return detail::earlier_of(a, b, std::less<>{}); });
}

/// What `group_scan_with_total` returns.
template <class T>
struct ScanResult {
  /// Lanes 0 to this one, combined in order.
  Value<T> inclusive;
  /// All lanes of the group, combined in order.
  Value<T> total;
};

/// As `group_scan`, and every lane receives the group's total too.
template <detail::Exchangeable S, class Combine>
ScanResult<detail::element_t<S>> group_scan_with_total(const S& value, int lanes,
                                                       const Combine& combine,
                                                       Location where = Location::current()) {
  const detail::Attribution attribution(where);
  const auto inclusive = group_scan(value, lanes, combine);
  return {inclusive, shuffle(inclusive, lanes - 1, lanes)};
}

}  // namespace hone::extras
