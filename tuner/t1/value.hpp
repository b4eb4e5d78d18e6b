#pragma once

// The values of Python expressions, and Python's operations on them. Each throws UsageError where
// Python would raise, and where an integer would leave 64 bits.

#include <forward_list>
#include <span>

#include "hone/dsl/settings.hpp"

namespace hone::t1 {

/// It does not own a string or a list.
struct Object {
  enum class Kind : std::uint8_t { boolean, integer, real, string, list, tuple };
  Kind kind = Kind::integer;
  union {
    std::int64_t integer = 0;
    double real;
    const std::string* string;
    const std::vector<Object>* items;
  };

  static Object of_bool(bool value) { return {Kind::boolean, {.integer = value ? 1 : 0}}; }
  static Object of_integer(std::int64_t value) { return {Kind::integer, {.integer = value}}; }
  static Object of_real(double value) { return {Kind::real, {.real = value}}; }
  /// The setting must outlive it.
  static Object of(const Setting& setting);

  /// A bool is an integer, and both are numbers.
  [[nodiscard]] bool is_integer() const { return kind <= Kind::integer; }
  [[nodiscard]] bool is_number() const { return kind <= Kind::real; }
  [[nodiscard]] bool is_sequence() const { return kind >= Kind::list; }
  [[nodiscard]] const char* type_name() const;

  [[nodiscard]] bool is_true() const { return is_integer() ? integer != 0 : is_true_otherwise(); }
  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] double as_real() const;
  [[nodiscard]] const std::vector<Object>& as_items() const;
  [[nodiscard]] Setting as_setting() const;

 private:
  [[nodiscard]] bool is_true_otherwise() const;
};

/// Owns the strings and lists of one evaluation, and bounds its work.
class Arena {
 public:
  static constexpr std::int64_t most_steps = 1'000'000;

  /// Throws UsageError once the steps add up to more than the limit.
  void spend(double steps);
  Object keep(std::string text);
  Object keep(std::vector<Object> items, Object::Kind kind = Object::Kind::list);

 private:
  double spent_ = 0;
  std::forward_list<std::string> strings_;
  std::forward_list<std::vector<Object>> lists_;
};

enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  floor_divide,
  modulo,
  power,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  equal,
  unequal,
  less,
  less_equal,
  greater,
  greater_equal,
  in,
  not_in
};

Object apply(Operator op, const Object& a, const Object& b, Arena& arena);
/// For `equal` and those after it.
bool compare(Operator op, const Object& a, const Object& b, Arena& arena);
/// A real number without its fraction.
std::int64_t truncated(double value);

using Builtin = Object (*)(std::span<const Object> arguments, Arena& arena);
/// The function of that name, which takes that many arguments.
Builtin find_builtin(std::string_view name, std::size_t arguments);

}  // namespace hone::t1
