#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "hone/dsl/error.hpp"
#include "tuner/t1/value.hpp"

namespace hone::t1 {
namespace {

constexpr std::array operator_signs = {
    "+",  "-",  "*",  "/",  "//", "%",  "**", "&",  "|",  "^",
    "<<", ">>", "==", "!=", "<",  "<=", ">",  ">=", "in", "not in"};

[[noreturn]] void refuse_operands(Operator op, const Object& a, const Object& b) {
  throw UsageError(fmt::format("'{}' does not take {} and {}", operator_signs.at(int(op)),
                               a.type_name(), b.type_name()));
}

[[noreturn]] void refuse_overflow() { throw UsageError("an integer is past the limit of 64 bits"); }
[[noreturn]] void refuse_zero() { throw UsageError("division by zero"); }

std::int64_t product(std::int64_t a, std::int64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) refuse_overflow();
  return a;
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
  std::int64_t result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 == 1) result = product(result, base);
    if (exponent > 1) base = product(base, base);
  }
  return result;
}

/// The quotient is rounded down, so the remainder has the divisor's sign.
std::int64_t integer_division(Operator op, std::int64_t a, std::int64_t b) {
  if (b == 0) refuse_zero();
  if (b == -1) return op == Operator::modulo ? 0 : product(a, -1);
  const std::int64_t rest = a % b;
  const bool went_up = rest != 0 && (rest < 0) != (b < 0);
  return op == Operator::modulo ? rest + (went_up ? b : 0) : a / b - (went_up ? 1 : 0);
}

std::int64_t shifted(Operator op, std::int64_t a, std::int64_t places) {
  if (places < 0) throw UsageError("a shift by a negative count");
  if (op == Operator::shift_right) return a >> std::min<std::int64_t>(places, 63);
  return a == 0 ? 0 : product(a, integer_power(2, places));
}

double real_division(Operator op, double a, double b) {
  if (b == 0) refuse_zero();
  if (op == Operator::divide) return a / b;
  double rest = std::fmod(a, b);
  double quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) {
    rest += b;
    quotient -= 1;
  }
  if (op == Operator::modulo) return rest == 0 ? std::copysign(0.0, b) : rest;
  return quotient == 0 ? std::copysign(0.0, a / b) : std::round(quotient);
}

double real_power(double base, double exponent) {
  if (base == 0 && exponent < 0) refuse_zero();
  const double result = std::pow(base, exponent);
  if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return result;
  throw UsageError(fmt::format("{} ** {} is not a finite real number", base, exponent));
}

Object on_reals(Operator op, const Object& left, const Object& right) {
  const double a = left.as_real(), b = right.as_real();
  switch (op) {
    case Operator::add: return Object::of_real(a + b);
    case Operator::subtract: return Object::of_real(a - b);
    case Operator::multiply: return Object::of_real(a * b);
    case Operator::divide:
    case Operator::floor_divide:
    case Operator::modulo: return Object::of_real(real_division(op, a, b));
    case Operator::power: return Object::of_real(real_power(a, b));
    default: refuse_operands(op, left, right);
  }
}

Object on_integers(Operator op, const Object& left, const Object& right) {
  std::int64_t a = left.integer;
  const std::int64_t b = right.integer;
  // The bit operations keep two bools a bool.
  const auto bits = [&](std::int64_t value) {
    return Object{std::max(left.kind, right.kind), {.integer = value}};
  };
  switch (op) {
    case Operator::add:
      if (__builtin_add_overflow(a, b, &a)) refuse_overflow();
      return Object::of_integer(a);
    case Operator::subtract:
      if (__builtin_sub_overflow(a, b, &a)) refuse_overflow();
      return Object::of_integer(a);
    case Operator::multiply: return Object::of_integer(product(a, b));
    case Operator::floor_divide:
    case Operator::modulo: return Object::of_integer(integer_division(op, a, b));
    case Operator::power:
      return b < 0 ? on_reals(op, left, right) : Object::of_integer(integer_power(a, b));
    case Operator::bit_and: return bits(a & b);
    case Operator::bit_or: return bits(a | b);
    case Operator::bit_xor: return bits(a ^ b);
    case Operator::shift_left:
    case Operator::shift_right: return Object::of_integer(shifted(op, a, b));
    default: return on_reals(op, left, right);
  }
}

template <class Container>
Container repeated(const Container& once, std::int64_t times, Arena& arena) {
  Container all;
  arena.spend(double(once.size()) * double(std::max<std::int64_t>(times, 0)));
  for (std::int64_t i = 0; i < times && !once.empty(); ++i)
    all.insert(all.end(), once.begin(), once.end());
  return all;
}

Object on_containers(Operator op, const Object& a, const Object& b, Arena& arena) {
  const bool is_string = a.kind == Object::Kind::string;
  if (op == Operator::multiply && a.is_integer()) return on_containers(op, b, a, arena);
  if (op == Operator::multiply && b.is_integer()) {
    return is_string ? arena.keep(repeated(*a.string, b.integer, arena))
                     : arena.keep(repeated(*a.items, b.integer, arena), a.kind);
  }
  if (op != Operator::add || a.kind != b.kind) refuse_operands(op, a, b);
  if (is_string) return arena.keep(*a.string + *b.string);
  std::vector<Object> joined = *a.items;
  joined.insert(joined.end(), b.items->begin(), b.items->end());
  return arena.keep(std::move(joined), a.kind);
}

template <class T>
bool ordered(Operator op, const T& a, const T& b) {
  switch (op) {
    case Operator::equal: return a == b;
    case Operator::unequal: return a != b;
    case Operator::less: return a < b;
    case Operator::less_equal: return a <= b;
    case Operator::greater: return a > b;
    default: return a >= b;
  }
}

bool holds_item(const Object& container, const Object& item, Arena& arena) {
  if (container.kind == Object::Kind::string && item.kind == Object::Kind::string) {
    arena.spend(double(container.string->size()) * (1 + double(item.string->size()) / 64));
    return container.string->find(*item.string) != std::string::npos;
  }
  if (!container.is_sequence()) refuse_operands(Operator::in, item, container);
  arena.spend(double(container.items->size()));
  return std::ranges::any_of(*container.items, [&](const Object& held) {
    return compare(Operator::equal, held, item, arena);
  });
}

}  // namespace

Object Object::of(const Setting& setting) {
  if (const auto* flag = std::get_if<bool>(&setting)) return of_bool(*flag);
  if (const auto* number = std::get_if<std::int64_t>(&setting)) return of_integer(*number);
  if (const auto* number = std::get_if<double>(&setting)) return of_real(*number);
  return {Kind::string, {.string = &std::get<std::string>(setting)}};
}

const char* Object::type_name() const {
  static constexpr std::array names = {"a bool",   "an int", "a float",
                                       "a string", "a list", "a tuple"};
  return names.at(static_cast<int>(kind));
}

bool Object::is_true_otherwise() const {
  return kind == Kind::real ? real != 0 : kind == Kind::string ? !string->empty() : !items->empty();
}

std::int64_t Object::as_integer() const {
  if (!is_integer()) throw UsageError(fmt::format("expected an int, found {}", type_name()));
  return integer;
}

double Object::as_real() const {
  if (!is_number()) throw UsageError(fmt::format("expected a number, found {}", type_name()));
  return kind == Kind::real ? real : static_cast<double>(integer);
}

const std::vector<Object>& Object::as_items() const {
  if (!is_sequence()) throw UsageError(fmt::format("expected a list, found {}", type_name()));
  return *items;
}

Setting Object::as_setting() const {
  switch (kind) {
    case Kind::boolean: return integer != 0;
    case Kind::integer: return integer;
    case Kind::real: return real;
    case Kind::string: return *string;
    default: throw UsageError(fmt::format("expected one value, found {}", type_name()));
  }
}

void Arena::spend(double steps) {
  spent_ += steps;
  if (spent_ > most_steps)
    throw UsageError(
        fmt::format("it takes more than the limit of {} steps and elements", most_steps));
}

Object Arena::keep(std::string text) {
  spend(double(text.size() + 1));
  return {Object::Kind::string, {.string = &strings_.emplace_front(std::move(text))}};
}

Object Arena::keep(std::vector<Object> items, Object::Kind kind) {
  spend(double(items.size() + 1));
  return {kind, {.items = &lists_.emplace_front(std::move(items))}};
}

std::int64_t truncated(double value) {
  if (!(std::abs(value) < 0x1p63)) refuse_overflow();
  return static_cast<std::int64_t>(value);
}

Object apply(Operator op, const Object& a, const Object& b, Arena& arena) {
  if (a.is_integer() && b.is_integer()) return on_integers(op, a, b);
  return a.is_number() && b.is_number() ? on_reals(op, a, b) : on_containers(op, a, b, arena);
}

bool compare(Operator op, const Object& a, const Object& b, Arena& arena) {
  if (op >= Operator::in) return holds_item(b, a, arena) == (op == Operator::in);
  if (a.is_integer() && b.is_integer()) return ordered(op, a.integer, b.integer);
  if (a.is_number() && b.is_number()) {
    // A long double holds every int and every float exactly.
    const auto exact = [](const Object& x) {
      return x.is_integer() ? static_cast<long double>(x.integer) : x.real;
    };
    return ordered(op, exact(a), exact(b));
  }
  if (a.kind != b.kind) {
    if (op > Operator::unequal) refuse_operands(op, a, b);
    return op == Operator::unequal;
  }
  if (a.kind == Object::Kind::string) {
    arena.spend(double(a.string->size()) / 64);
    return ordered(op, *a.string, *b.string);
  }
  for (std::size_t i = 0; i < std::min(a.items->size(), b.items->size()); ++i) {
    arena.spend(1);
    const Object &x = (*a.items)[i], &y = (*b.items)[i];
    if (!compare(Operator::equal, x, y, arena))
      return op <= Operator::unequal ? op == Operator::unequal : compare(op, x, y, arena);
  }
  return ordered(op, a.items->size(), b.items->size());
}

}  // namespace hone::t1
