#pragma once

// Casts, selection and maths. At least one operand of each function is a device value; the others
// may be host constants.

#include "hone/dsl/value.hpp"

namespace hone {
namespace detail {

/// The element type of the device operands: the first, or an index if any is one.
template <class... S>
struct Common;
template <class S>
struct Common<S> : ElementType<S> {};
template <class A, class B, class... Rest>
struct Common<A, B, Rest...>
    : std::conditional_t<!OnDevice<A> || (OnDevice<B> && std::same_as<element_t<B>, index_t>),
                         Common<B, Rest...>, Common<A, Rest...>> {};
template <class... S>
using common_t = typename Common<S...>::type;

template <class... S>
concept Numbers = (OnDevice<S> || ...) && Number<common_t<S...>>;
template <class... S>
concept Reals = Numbers<S...> && std::floating_point<common_t<S...>>;
template <class... S>
concept Words = Numbers<S...> && Integer<common_t<S...>> && sizeof(common_t<S...>) >= 4 &&
                !std::same_as<common_t<S...>, index_t>;

template <class... S>
Value<common_t<S...>> call(Op op, Location where, const S&... operands) {
  using T = common_t<S...>;
  return Value<T>(record(op, type_of<T>, {Value<T>(operands, where).operand()...}));
}

}  // namespace detail

/// Converts as static_cast does. A real number outside an integer's range gives any value.
template <class To, detail::OnDevice S>
Value<To> cast(const S& value, Location where = Location::current()) {
  return Value<To>(detail::record_cast(value.operand(where), type_of<To>));
}

/// The same bits as another type of the same size.
template <detail::Storable To, detail::OnDevice S>
  requires detail::Storable<detail::element_t<S>> && (sizeof(To) == sizeof(detail::element_t<S>))
Value<To> bit_cast(const S& value, Location where = Location::current()) {
  return Value<To>(detail::record(detail::Op::bit_cast, type_of<To>, {value.operand(where)}));
}

/// `condition ? a : b`, except that both are computed. To guard a load, use `load_if`.
template <class A, class B>
Value<detail::common_t<A, B>> select(Value<bool> condition, const A& a, const B& b) {
  using V = Value<detail::common_t<A, B>>;
  const Location where = condition.operand().where;
  return detail::apply<detail::common_t<A, B>>(detail::Op::select, condition, V(a, where),
                                               V(b, where));
}

/// True if every condition is. All of them are computed.
template <class... More>
Value<bool> all(Value<bool> first, const More&... more) {
  ((first = detail::apply<bool>(detail::Op::logical_and, first,
                                Value<bool>(more, first.operand().where))),
   ...);
  return first;
}

/// True if any condition is. All of them are computed.
template <class... More>
Value<bool> any(Value<bool> first, const More&... more) {
  ((first = detail::apply<bool>(detail::Op::logical_or, first,
                                Value<bool>(more, first.operand().where))),
   ...);
  return first;
}

/// The smaller. Of a NaN and a number, the number.
template <class A, class B>
  requires detail::Numbers<A, B>
auto min(const A& a, const B& b, Location where = Location::current()) {
  return detail::call(detail::Op::min, where, a, b);
}

/// The larger. Of a NaN and a number, the number.
template <class A, class B>
  requires detail::Numbers<A, B>
auto max(const A& a, const B& b, Location where = Location::current()) {
  return detail::call(detail::Op::max, where, a, b);
}

/// The magnitude.
template <class A>
  requires detail::Numbers<A>
auto abs(const A& a, Location where = Location::current()) {
  return detail::call(detail::Op::abs, where, a);
}

/// `a * b + c`, with one rounding for real numbers.
template <class A, class B, class C>
  requires detail::Numbers<A, B, C>
auto fma(const A& a, const B& b, const C& c, Location where = Location::current()) {
  return detail::call(detail::Op::fma, where, a, b, c);
}

/// The upper half of the full product of 32- or 64-bit integers.
template <class A, class B>
  requires detail::Words<A, B>
auto mul_hi(const A& a, const B& b, Location where = Location::current()) {
  return detail::call(detail::Op::mul_hi, where, a, b);
}

/// The number of bits that are set.
template <class A>
  requires detail::Words<A>
auto popcount(const A& a, Location where = Location::current()) {
  return detail::call(detail::Op::popcount, where, a);
}

/// The number of clear bits above the highest set one.
template <class A>
  requires detail::Words<A>
auto leading_zeros(const A& a, Location where = Location::current()) {
  return detail::call(detail::Op::leading_zeros, where, a);
}

// The functions of <cmath>, at the accuracy of the device's own library. rsqrt is 1 / sqrt.
// clang-format off
template <detail::Reals A>
auto sqrt(const A& a, Location where = Location::current()) { return detail::call(detail::Op::sqrt, where, a); }
template <detail::Reals A>
auto rsqrt(const A& a, Location where = Location::current()) { return detail::call(detail::Op::rsqrt, where, a); }
template <detail::Reals A>
auto cbrt(const A& a, Location where = Location::current()) { return detail::call(detail::Op::cbrt, where, a); }
template <detail::Reals A>
auto exp(const A& a, Location where = Location::current()) { return detail::call(detail::Op::exp, where, a); }
template <detail::Reals A>
auto exp2(const A& a, Location where = Location::current()) { return detail::call(detail::Op::exp2, where, a); }
template <detail::Reals A>
auto log(const A& a, Location where = Location::current()) { return detail::call(detail::Op::log, where, a); }
template <detail::Reals A>
auto log2(const A& a, Location where = Location::current()) { return detail::call(detail::Op::log2, where, a); }
template <detail::Reals A>
auto sin(const A& a, Location where = Location::current()) { return detail::call(detail::Op::sin, where, a); }
template <detail::Reals A>
auto cos(const A& a, Location where = Location::current()) { return detail::call(detail::Op::cos, where, a); }
template <detail::Reals A>
auto tan(const A& a, Location where = Location::current()) { return detail::call(detail::Op::tan, where, a); }
template <detail::Reals A>
auto asin(const A& a, Location where = Location::current()) { return detail::call(detail::Op::asin, where, a); }
template <detail::Reals A>
auto acos(const A& a, Location where = Location::current()) { return detail::call(detail::Op::acos, where, a); }
template <detail::Reals A>
auto atan(const A& a, Location where = Location::current()) { return detail::call(detail::Op::atan, where, a); }
template <detail::Reals A>
auto tanh(const A& a, Location where = Location::current()) { return detail::call(detail::Op::tanh, where, a); }
template <detail::Reals A>
auto erf(const A& a, Location where = Location::current()) { return detail::call(detail::Op::erf, where, a); }
template <detail::Reals A>
auto floor(const A& a, Location where = Location::current()) { return detail::call(detail::Op::floor, where, a); }
template <detail::Reals A>
auto ceil(const A& a, Location where = Location::current()) { return detail::call(detail::Op::ceil, where, a); }
template <detail::Reals A>
auto trunc(const A& a, Location where = Location::current()) { return detail::call(detail::Op::trunc, where, a); }
template <detail::Reals A>
auto rint(const A& a, Location where = Location::current()) { return detail::call(detail::Op::rint, where, a); }
template <class A, class B> requires detail::Reals<A, B>
auto pow(const A& a, const B& b, Location where = Location::current()) { return detail::call(detail::Op::pow, where, a, b); }
template <class A, class B> requires detail::Reals<A, B>
auto atan2(const A& a, const B& b, Location where = Location::current()) { return detail::call(detail::Op::atan2, where, a, b); }
template <class A, class B> requires detail::Reals<A, B>
auto copysign(const A& a, const B& b, Location where = Location::current()) { return detail::call(detail::Op::copysign, where, a, b); }
// clang-format on

}  // namespace hone
