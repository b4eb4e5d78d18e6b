// What each operation gives. This is the judge of the product's arithmetic, so it shares none.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "hone/detail/random_bits.hpp"
#include "tests/dsl/random/program.hpp"

namespace hone::test::programs {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;
using Result = std::optional<Bits>;
static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold any value exactly");

int width_of(Type type) { return 8 * size_of(type); }

bool has_sign(Type type) {
  using enum Type;
  return type == i8 || type == i16 || type == i32 || type == i64 || type == index;
}

Wide whole(Type type, Bits bits) { return has_sign(type) ? Wide(std::int64_t(bits)) : Wide(bits); }

Bits cut(Type type, Wide value) {
  const Wide modulus = Wide(1) << width_of(type);
  const Wide low = value & (modulus - 1);
  return Bits(has_sign(type) && low >= modulus / 2 ? low - modulus : low);
}

Result if_it_fits(Type type, Wide value) {
  return whole(type, cut(type, value)) == value ? Result(Bits(value)) : std::nullopt;
}

/// The bits of a 16-bit format's fraction, the exponent of its least normal number, and infinity.
struct HalfFormat {
  int fraction, least;
  Bits infinity;
};

HalfFormat format_of(Type type) {
  return type == Type::f16 ? HalfFormat{10, -14, 0x7C00} : HalfFormat{7, -126, 0x7F80};
}

Bits to_half(Type type, float value) {
  const auto [fraction, least, infinity] = format_of(type);
  const Bits sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isinf(value)) return sign | infinity;
  const int exponent = std::max(std::ilogb(value), least);
  const auto units = Bits(std::nearbyint(std::ldexp(std::abs(value), fraction - exponent)));
  return sign | std::min((Bits(exponent - least) << fraction) + units, infinity);
}

long double from_half(Type type, Bits bits) {
  const auto [fraction, least, infinity] = format_of(type);
  const Bits magnitude = bits & 0x7FFF;
  if (magnitude > infinity) return NAN;
  const int scale = std::max(int(magnitude >> fraction) - 1, 0);
  const auto units = static_cast<long double>(magnitude - (Bits(scale) << fraction));
  const auto value =
      magnitude == infinity ? HUGE_VALL : std::ldexp(units, least + scale - fraction);
  return bits == magnitude ? value : -value;
}

long double number(Type type, Bits bits) {
  if (type == Type::f32) return std::bit_cast<float>(std::uint32_t(bits));
  if (type == Type::f64) return std::bit_cast<double>(bits);
  return half(type) ? from_half(type, bits) : static_cast<long double>(whole(type, bits));
}

/// A device may flush a subnormal float to zero.
Result bits_of(float value) {
  if (std::fpclassify(value) == FP_SUBNORMAL) return std::nullopt;
  return std::bit_cast<std::uint32_t>(value);
}
Result bits_of(double value) { return std::bit_cast<Bits>(value); }

Result rounded(Type type, long double value) {
  if (type == Type::f64) return bits_of(double(value));
  const Result single = bits_of(float(value));
  if (type == Type::f32 || !single) return single;
  return std::isnan(value) ? std::nullopt : Result(to_half(type, float(value)));
}

Result converted(Type from, Type to, Bits bits) {
  if (from == to) return bits;
  const long double value = number(from, bits);
  if (to == Type::boolean) return value != 0;
  if (!integer(to)) return rounded(to, value);
  if (from <= Type::index) return cut(to, whole(from, bits));
  return std::abs(value) < 0x1p65L ? if_it_fits(to, Wide(value)) : std::nullopt;
}

/// The bits of a NaN are a device's own choice.
Result reinterpreted(Type from, Type to, Bits bits) {
  const Bits result = cut(to, bits);
  if (is_nan(from, bits) || is_nan(to, result)) return std::nullopt;
  const bool like_float = to == Type::f32 || to == Type::bf16;
  return like_float && !bits_of(float(number(to, result))) ? std::nullopt : Result(result);
}

Result on_integers(Kind kind, Type type, Wide a, Wide b, Wide c) {
  const int width = width_of(type);
  const auto checked = [&](Wide value) {
    return has_sign(type) ? if_it_fits(type, value) : cut(type, value);
  };
  const auto product = Wide(UnsignedWide(a) * UnsignedWide(b));
  const bool divides = b != 0 && checked(a / b);
  const bool shifts = b >= 0 && b < width;
  const Bits pattern = Bits(a) & (~Bits{0} >> (64 - width));
  switch (kind) {
    case Kind::add: return checked(a + b);
    case Kind::sub: return checked(a - b);
    case Kind::mul: return checked(product);
    case Kind::div: return divides ? checked(a / b) : std::nullopt;
    case Kind::rem: return divides ? checked(a % b) : std::nullopt;
    case Kind::neg: return checked(-a);
    case Kind::min: return Bits(std::min(a, b));
    case Kind::max: return Bits(std::max(a, b));
    case Kind::abs: return checked(a < 0 ? -a : a);
    case Kind::fma:
      return checked(product) ? checked(whole(type, cut(type, product)) + c) : Result();
    case Kind::bit_and: return Bits(a & b);
    case Kind::bit_or: return Bits(a | b);
    case Kind::bit_xor: return Bits(a ^ b);
    case Kind::bit_not: return cut(type, ~a);
    case Kind::shl: return shifts ? Result(cut(type, a << b)) : std::nullopt;
    case Kind::shr: return shifts ? Result(Bits(a >> b)) : std::nullopt;
    case Kind::mul_hi: return cut(type, product >> width);
    case Kind::popcount: return std::popcount(pattern);
    default: return width - std::bit_width(pattern);
  }
}

/// An exact product gives the same sum whether or not a compiler fuses the two.
template <class T>
bool is_exact_product(T a, T b) {
  if (!std::isnormal(a * b)) return a == 0 || b == 0 || !std::isfinite(a) || !std::isfinite(b);
  int ignored = 0;
  const T x = std::frexp(a, &ignored), y = std::frexp(b, &ignored);
  return std::fma(x, y, -(x * y)) == 0;
}

template <class T>
Result on_reals(Kind kind, T a, T b, T c) {
  const bool unlike_zeros = a == b && std::signbit(a) != std::signbit(b);
  // PoCL gives any value when it rounds a constant that no `int` can hold.
  if (kind >= Kind::floor && kind <= Kind::rint && !(std::abs(a) < T(0x1p30))) return std::nullopt;
  switch (kind) {
    case Kind::add: return bits_of(a + b);
    case Kind::sub: return bits_of(a - b);
    case Kind::mul: return is_exact_product(a, b) ? bits_of(a * b) : std::nullopt;
    // A compiler may multiply by the reciprocal of a power of two, and then fuse that.
    case Kind::div: return is_exact_product(a, 1 / b) ? bits_of(a / b) : std::nullopt;
    case Kind::neg: return bits_of(-a);
    case Kind::min: return unlike_zeros ? std::nullopt : bits_of(std::isnan(b) || a < b ? a : b);
    case Kind::max: return unlike_zeros ? std::nullopt : bits_of(std::isnan(b) || a > b ? a : b);
    case Kind::abs: return bits_of(std::abs(a));
    case Kind::fma: return bits_of(std::fma(a, b, c));
    case Kind::floor: return bits_of(std::floor(a));
    case Kind::ceil: return bits_of(std::ceil(a));
    case Kind::trunc: return bits_of(std::trunc(a));
    case Kind::rint: return bits_of(std::rint(a));
    default: return std::isnan(b) ? std::nullopt : bits_of(std::copysign(a, b));
  }
}

Bits edge_integer(Type type, Bits choice, Bits random) {
  const int width = width_of(type);
  const Wide nearby = Wide(random % 3) - 1;
  switch (choice % 8) {
    case 0:
    case 1: return cut(type, nearby);
    case 2: return cut(type, (Wide(1) << (width - 1)) + nearby);
    case 3: return cut(type, (Wide(1) << (random / 3 % width)) + nearby);
    case 4: return cut(type, Wide(random % 19) - 9);
    case 5: return random % width;
    case 6: return cut(type, std::int64_t(random) >> (64 - width / 2));
    default: return cut(type, random);
  }
}

long double edge_real(Bits choice, Bits random) {
  static constexpr std::array special{1.0L, 0.5L, 0.1L, 65520.0L, 0x1p31L, 0x1p63L, HUGE_VALL};
  static constexpr std::array precisions{8, 11, 24, 53};
  const long double sign = choice / 8 % 2 == 0 ? 1 : -1;
  const int exponent = int(choice / 16 % 48) - 28;
  switch (choice % 8) {
    case 0: return random % 2 == 0 ? NAN : sign * 0;
    case 1: return sign * special.at(random % special.size());
    case 2: return sign * std::ldexp(static_cast<long double>(random), exponent - 50);
    // Every other one is a tie when it is rounded to that precision.
    case 3: {
      const auto units = static_cast<long double>(random % 8);
      return sign * std::ldexp(1 + std::ldexp(units, -precisions.at(random / 8 % 4)), exponent);
    }
    default: return sign * static_cast<long double>(random % 64) / 4;
  }
}

}  // namespace

std::optional<Bits> compute(Kind kind, Type from, Type to, Bits a, Bits b, Bits c) {
  switch (kind) {
    case Kind::lt: return number(from, a) < number(from, b);
    case Kind::le: return number(from, a) <= number(from, b);
    case Kind::gt: return number(from, a) > number(from, b);
    case Kind::ge: return number(from, a) >= number(from, b);
    case Kind::eq: return number(from, a) == number(from, b);
    case Kind::ne: return number(from, a) != number(from, b);
    case Kind::all: return a != 0 && b != 0;
    case Kind::any: return a != 0 || b != 0;
    case Kind::logical_not: return a == 0;
    case Kind::select: return c != 0 ? a : b;
    case Kind::cast: return converted(from, to, a);
    case Kind::bit_cast: return reinterpreted(from, to, a);
    case Kind::through_array: return a;
    default: break;
  }
  if (integer(from)) return on_integers(kind, from, whole(from, a), whole(from, b), whole(from, c));
  const long double x = number(from, a), y = number(from, b), z = number(from, c);
  return from == Type::f32 ? on_reals(kind, float(x), float(y), float(z))
                           : on_reals(kind, double(x), double(y), double(z));
}

bool is_nan(Type type, Bits bits) { return std::isnan(number(type, bits)); }

Bits edge_value(Type type, Bits random) {
  if (type == Type::boolean) return random % 2;
  const Bits more = random_bits(random, 0);
  if (integer(type)) return edge_integer(type, random, more);
  return rounded(type, edge_real(random, more)).value_or(0);
}

const std::vector<Bits>& input_of(Type type) {
  static std::array<std::vector<Bits>, int(Type::f64) + 1> inputs;
  std::vector<Bits>& input = inputs.at(int(type));
  // One value that is out of place rejects a whole row, so most rows are tame.
  for (int i = int(input.size()); i < input_rows * thread_count; ++i) {
    const Bits random = random_bits(int(type), i);
    const int row = i / thread_count;
    const Bits choice = row < 8 ? row : row < 12 ? 4 + row % 3 : random_bits(random, 0);
    input.push_back(integer(type) ? edge_integer(type, choice, random)
                                  : rounded(type, edge_real(choice, random)).value_or(0));
  }
  return input;
}

}  // namespace hone::test::programs
