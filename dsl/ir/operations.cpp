#include "dsl/ir/operations.hpp"

#include <algorithm>
#include <cmath>

namespace hone::detail {
namespace {

// What the rules call.

template <class T>
Word quotient(T a, T b) {
  // The most negative number divided by -1 would trap on the host.
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return -Word(a);
  return b == 0 ? 0 : a / b;
}

template <class T>
Word upper_half(T a, T b, Types types) {
  __extension__ using Long = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  return Word(Long(a) * b >> types.width());
}

Word at_top(Word bits, Types types) { return bits << (64 - types.width()); }

Word shift_count(Word given, Types types) {
  return types.shifts_wrap ? given & (std::max(types.width(), 32) - 1) : given;
}

Word shifted_left(Word a, Word b, Types types) {
  const Word count = shift_count(b, types);
  return count < 64 ? a << count : 0;
}

template <class T>
T shifted_right(T a, Word b, Types types) {
  const Word count = shift_count(b, types);
  return count < 64 ? a >> count : a >> 63 >> 1;
}

/// Saturates, and gives zero for a NaN.
Word to_integer(double value, Type type) {
  const int digits = 8 * size_of(type) - (is_signed(type) ? 1 : 0);
  const Word largest = ~Word{0} >> (64 - digits);
  const double limit = std::ldexp(1.0, digits);
  if (value >= limit) return largest;
  if (value >= 0) return static_cast<Word>(value);
  if (!is_signed(type) || std::isnan(value)) return 0;
  return value <= -limit ? ~largest : to_bits(static_cast<std::int64_t>(value));
}

template <class T>
Word converted(T value, Types types) {
  if (types.from == Type::f16) return to_bits(float(std::bit_cast<f16>(std::uint16_t(value))));
  switch (types.to) {
    case Type::boolean: return value != 0;
    case Type::f16: return to_bits(f16(static_cast<float>(value)));
    case Type::f32: return to_bits(static_cast<float>(value));
    case Type::f64: return to_bits(static_cast<double>(value));
    default: return std::is_integral_v<T> ? Word(value) : to_integer(double(value), types.to);
  }
}

// When an operation folds.

bool always(Types, Word) { return true; }
bool on_integers(Types types, Word) { return !is_real(types.from); }
bool within_width(Types types, Word count) { return count < Word(types.width()); }

/// Dividing by -1 can overflow, and is too rare to be worth a check of its own.
bool by_safe_divisor(Types types, Word divisor) {
  return !is_real(types.from) && divisor != 0 && divisor != ~Word{0};
}

/// A real number may be out of an integer's range, and the NaNs of halves differ.
bool unless_device_decides(Types types, Word) {
  return types.to != Type::f16 && !(is_real(types.from) && is_integer(types.to));
}

/// Applies a rule to operands of type T in each thread.
template <class T, class Rule>
void each(const Batch& batch) {
  const auto [types, lanes, result, a, b, c] = batch;
  const Wrapping cut(types.to);
  for (const Lane t : lanes) {
    const auto value = Rule{}(from_bits<T>(a[t]), from_bits<T>(b[t]), from_bits<T>(c[t]), types);
    if constexpr (std::is_floating_point_v<decltype(value)>) {
      result[t] = to_bits(static_cast<T>(value));
    } else {
      result[t] = cut(to_bits(value));
    }
  }
}

template <class Rule>
struct Made {
  constexpr explicit Made(Rule) {}

  template <class... T>
  constexpr operator Arithmetic<T...>() const {
    return {{each<T, Rule>...}};
  }
};

constexpr auto table = [] {
  using namespace state;
  using enum Level;
  using enum Operation::Gives;
  using enum Operation::Together;
  using enum Operation::Ending;
  using Features = DeviceInfo::Features;
  constexpr std::size_t all = 3, any_number = ~std::size_t{0};
#define RULE(...)                                                   \
  Made([](auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c, \
          [[maybe_unused]] Types types) { return __VA_ARGS__; })
#define HONE_OPERATION(op, ...) Operation{.name = #op, __VA_ARGS__},
  return std::array{
#include "hone/detail/operations.def"
  };
#undef HONE_OPERATION
#undef RULE
}();

}  // namespace

static_assert(std::ranges::all_of(table,
                                  [](const Operation& row) {
                                    return row.folds == nullptr || row.takes.most <= 2;
                                  }),
              "the simplifier folds one or two operands");

constinit const std::span<const Operation> operations = table;

Word evaluate(Op op, Types types, Word first, Word last) {
  const Lane only = 0;
  Word result = 0;
  evaluate(op, {types, {&only, 1}, {&result}, {&first}, {&last}, {&last}});
  return result;
}

}  // namespace hone::detail
