#pragma once

// The members of a plain struct, with no list of them to keep up. Boost.PFR does this from
// Boost 1.75 on, and Debian 12 has 1.74.

#include <ranges>
#include <tuple>

namespace hone::detail {

template <class T>
concept PlainStruct = std::is_aggregate_v<T> && !std::ranges::range<T>;

struct AnyMember {
  template <class T>
  operator T() const {
    return T{};
  }
};

template <class Struct, class... Counted>
consteval int member_count() {
  if constexpr (requires { Struct{Counted{}..., AnyMember{}}; }) {
    return member_count<Struct, Counted..., AnyMember>();
  } else {
    return sizeof...(Counted);
  }
}

/// A tuple of references, in the order of their declarations.
template <PlainStruct Struct>
auto members_of(Struct& object) {
  constexpr int count = member_count<std::remove_const_t<Struct>>();
  static_assert(count >= 1 && count <= 20);
  // clang-format off
#define HONE_TIE(number, ...) \
  if constexpr (count == (number)) { auto& [__VA_ARGS__] = object; return std::tie(__VA_ARGS__); }
  HONE_TIE(1, a)
  HONE_TIE(2, a, b)
  HONE_TIE(3, a, b, c)
  HONE_TIE(4, a, b, c, d)
  HONE_TIE(5, a, b, c, d, e)
  HONE_TIE(6, a, b, c, d, e, f)
  HONE_TIE(7, a, b, c, d, e, f, g)
  HONE_TIE(8, a, b, c, d, e, f, g, h)
  HONE_TIE(9, a, b, c, d, e, f, g, h, i)
  HONE_TIE(10, a, b, c, d, e, f, g, h, i, j)
  HONE_TIE(11, a, b, c, d, e, f, g, h, i, j, k)
  HONE_TIE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  HONE_TIE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  HONE_TIE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  HONE_TIE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  HONE_TIE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  HONE_TIE(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  HONE_TIE(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  HONE_TIE(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  HONE_TIE(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
#undef HONE_TIE
  // clang-format on
}

template <PlainStruct Struct, class Visit>
void for_each_member(Struct& object, const Visit& visit) {
  std::apply([&](auto&... member) { (visit(member), ...); }, members_of(object));
}

}  // namespace hone::detail
