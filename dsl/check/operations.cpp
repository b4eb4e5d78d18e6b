#include "dsl/check/operations.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "hone/dsl/error.hpp"

namespace hone::checker {
namespace {

using detail::Math;
using detail::to_bits;

template <class T>
T from_bits(Word bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else {
    return std::bit_cast<T>(bits);
  }
}

/// Applies a function of one to three values of type T in each thread.
template <class T, class Function>
void each(const Operation& o, const Function& function) {
  const Register result = o.result, a = o.a, b = o.b, c = o.c;
  for (const Lane t : o.lanes) {
    if constexpr (std::is_invocable_v<Function, T>) {
      result[t] = to_bits(function(from_bits<T>(a[t])));
    } else if constexpr (std::is_invocable_v<Function, T, T>) {
      result[t] = to_bits(function(from_bits<T>(a[t]), from_bits<T>(b[t])));
    } else {
      result[t] = to_bits(function(from_bits<T>(a[t]), from_bits<T>(b[t]), from_bits<T>(c[t])));
    }
  }
}

template <class T>
void compare(const Operation& o) {
  switch (o.op) {
    case Op::lt: return each<T>(o, [](T a, T b) { return a < b; });
    case Op::le: return each<T>(o, [](T a, T b) { return a <= b; });
    case Op::gt: return each<T>(o, [](T a, T b) { return a > b; });
    case Op::ge: return each<T>(o, [](T a, T b) { return a >= b; });
    case Op::eq: return each<T>(o, [](T a, T b) { return a == b; });
    case Op::ne: return each<T>(o, [](T a, T b) { return a != b; });
    default: throw InternalError("the checker met an operation that it does not know");
  }
}

double math(Math function, double a, double b) {
  switch (function) {
    case Math::sqrt: return std::sqrt(a);
    case Math::rsqrt: return 1 / std::sqrt(a);
    case Math::cbrt: return std::cbrt(a);
    case Math::exp: return std::exp(a);
    case Math::exp2: return std::exp2(a);
    case Math::log: return std::log(a);
    case Math::log2: return std::log2(a);
    case Math::sin: return std::sin(a);
    case Math::cos: return std::cos(a);
    case Math::tan: return std::tan(a);
    case Math::asin: return std::asin(a);
    case Math::acos: return std::acos(a);
    case Math::atan: return std::atan(a);
    case Math::tanh: return std::tanh(a);
    case Math::erf: return std::erf(a);
    case Math::floor: return std::floor(a);
    case Math::ceil: return std::ceil(a);
    case Math::trunc: return std::trunc(a);
    case Math::rint: return std::rint(a);
    case Math::pow: return std::pow(a, b);
    case Math::atan2: return std::atan2(a, b);
    case Math::copysign: return std::copysign(a, b);
  }
  throw InternalError("the checker met a function that it does not know");
}

/// Saturates, and gives zero for a NaN.
Word to_integer(double value, Type type) {
  const int digits = 8 * size_of(type) - (detail::is_signed(type) ? 1 : 0);
  const Word largest = ~Word{0} >> (64 - digits);
  const double limit = std::ldexp(1.0, digits);
  if (value >= limit) return largest;
  if (value >= 0) return static_cast<Word>(value);
  if (!detail::is_signed(type) || std::isnan(value)) return 0;
  return value <= -limit ? ~largest : to_bits(static_cast<std::int64_t>(value));
}

template <class T>
void convert(const Operation& o) {
  if (o.to == Type::boolean) return each<T>(o, [](T a) { return a != 0; });
  if (o.to == Type::f32) return each<T>(o, [](T a) { return static_cast<float>(a); });
  if (o.to == Type::f64) return each<T>(o, [](T a) { return static_cast<double>(a); });
  if constexpr (std::is_integral_v<T>) {
    each<Word>(o, Wrapping(o.to));
  } else if (o.to == Type::f16) {
    each<T>(o, [](T a) { return f16(static_cast<float>(a)); });
  } else {
    each<T>(o, [&](T a) { return to_integer(a, o.to); });
  }
}

template <class T>
void on_reals(const Operation& o) {
  switch (o.op) {
    case Op::add: return each<T>(o, [](T a, T b) { return a + b; });
    case Op::sub: return each<T>(o, [](T a, T b) { return a - b; });
    case Op::mul: return each<T>(o, [](T a, T b) { return a * b; });
    case Op::div: return each<T>(o, [](T a, T b) { return a / b; });
    case Op::neg: return each<T>(o, [](T a) { return -a; });
    case Op::min: return each<T>(o, [](T a, T b) { return std::fmin(a, b); });
    case Op::max: return each<T>(o, [](T a, T b) { return std::fmax(a, b); });
    case Op::abs: return each<T>(o, [](T a) { return std::abs(a); });
    case Op::fma: return each<T>(o, [](T a, T b, T c) { return std::fma(a, b, c); });
    case Op::math:
      return each<T>(o, [&](T a, T b) { return T(math(static_cast<Math>(o.detail), a, b)); });
    case Op::cast: return convert<T>(o);
    default: return compare<T>(o);
  }
}

/// The operations whose result depends on the sign.
template <class T>
void on_ordered(const Operation& o, Wrapping cut, Word width) {
  __extension__ using Long = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  // The most negative number divided by -1 would trap on the host.
  const auto negates = [](T b) { return std::is_signed_v<T> && b == static_cast<T>(-1); };
  switch (o.op) {
    case Op::div:
      return each<T>(o, [=](T a, T b) {
        return cut(b == 0 ? 0 : negates(b) ? -Word(a) : Word(a / b));
      });
    case Op::rem: return each<T>(o, [=](T a, T b) { return b == 0 || negates(b) ? 0 : a % b; });
    case Op::min: return each<T>(o, [](T a, T b) { return std::min(a, b); });
    case Op::max: return each<T>(o, [](T a, T b) { return std::max(a, b); });
    case Op::abs: return each<T>(o, [=](T a) { return cut(a > 0 ? Word(a) : -Word(a)); });
    case Op::mul_hi: return each<T>(o, [=](T a, T b) { return cut(Word(Long(a) * b >> width)); });
    case Op::cast: return convert<T>(o);
    default: return compare<T>(o);
  }
}

/// Past the width, NVIDIA's shifts give all zeros or ones, and OpenCL's take the count modulo it.
void shift(const Operation& o, Wrapping cut, Word width) {
  const Word counts = o.backend == Backend::cuda ? ~Word{0} : std::max<Word>(width, 32) - 1;
  if (o.op == Op::shl) {
    each<Word>(o, [=](Word a, Word b) { return (b & counts) < 64 ? cut(a << (b & counts)) : 0; });
  } else if (detail::is_signed(o.from)) {
    each<Word>(o,
               [=](Word a, Word b) { return std::int64_t(a) >> std::min(b & counts, Word{63}); });
  } else {
    each<Word>(o, [=](Word a, Word b) { return (b & counts) < 64 ? a >> (b & counts) : 0; });
  }
}

void on_integers(const Operation& o) {
  const Wrapping cut(o.from);
  const Word width = 8 * size_of(o.from);
  const Word spare = 64 - width;
  switch (o.op) {
    case Op::add: return each<Word>(o, [=](Word a, Word b) { return cut(a + b); });
    case Op::sub: return each<Word>(o, [=](Word a, Word b) { return cut(a - b); });
    case Op::mul: return each<Word>(o, [=](Word a, Word b) { return cut(a * b); });
    case Op::neg: return each<Word>(o, [=](Word a) { return cut(-a); });
    case Op::logical_and:
    case Op::bit_and: return each<Word>(o, [](Word a, Word b) { return a & b; });
    case Op::logical_or:
    case Op::bit_or: return each<Word>(o, [](Word a, Word b) { return a | b; });
    case Op::bit_xor: return each<Word>(o, [](Word a, Word b) { return a ^ b; });
    case Op::bit_not: return each<Word>(o, [=](Word a) { return cut(~a); });
    case Op::logical_not: return each<Word>(o, [](Word a) { return a == 0; });
    case Op::select: return each<Word>(o, [](Word a, Word b, Word c) { return a != 0 ? b : c; });
    case Op::shl:
    case Op::shr: return shift(o, cut, width);
    case Op::popcount: return each<Word>(o, [=](Word a) { return std::popcount(a << spare); });
    case Op::leading_zeros:
      return each<Word>(
          o, [=](Word a) { return std::min<Word>(std::countl_zero(a << spare), width); });
    default:
      return detail::is_signed(o.from) ? on_ordered<std::int64_t>(o, cut, width)
                                       : on_ordered<Word>(o, cut, width);
  }
}

}  // namespace

void evaluate(const Operation& operation) {
  if (operation.op == Op::bit_cast) return each<Word>(operation, Wrapping(operation.to));
  switch (operation.from) {
    case Type::f16:
      return each<Word>(operation,
                        [](Word a) { return float(std::bit_cast<f16>(std::uint16_t(a))); });
    case Type::f32: return on_reals<float>(operation);
    case Type::f64: return on_reals<double>(operation);
    default: return on_integers(operation);
  }
}

Word updated(detail::Atomic kind, Type type, Word old, Word first, Word second) {
  using detail::Atomic;
  if (kind == Atomic::exchange) return first;
  if (kind == Atomic::cas) return old == first ? second : old;
  if (kind == Atomic::count) return old >= first ? 0 : old + 1;
  static constexpr std::array ops = {Op::add,     Op::min,    Op::max,
                                     Op::bit_and, Op::bit_or, Op::bit_xor};
  const Lane only = 0;
  Word result = 0;
  evaluate({ops.at(int(kind)), 0, type, type, {}, {&only, 1}, {&result}, {&old}, {&first}, {}});
  return result;
}

}  // namespace hone::checker
