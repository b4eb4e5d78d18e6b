#pragma once

// Small programs as plain data, which the host evaluates and the DSL traces.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "hone/dsl/types.hpp"

namespace hone::test::programs {

/// A value of any type. A signed integer is sign-extended, and a real number is its bits.
using Bits = std::uint64_t;

// clang-format off
enum class Kind {
  // Operations: the result depends only on the operands.
  add, sub, mul, div, neg, min, max, abs, fma,
  rem, bit_and, bit_or, bit_xor, bit_not, shl, shr,
  mul_hi, popcount, leading_zeros,
  floor, ceil, trunc, rint, copysign,
  lt, le, gt, ge, eq, ne, all, any, logical_not,
  select, cast, bit_cast, through_array,
  // Other values.
  constant, argument, thread_id, block_id, block_count, thread, load, read,
  // Statements.
  declare, assign, output, branch, counted_loop, while_loop
};
// clang-format on

struct Step {
  Kind kind = Kind::constant;
  /// Of the result, or of what is output.
  Type type = Type::index;
  /// Earlier steps. The condition of a `select` and the variable of an `assign` come last.
  std::vector<int> operands;
  /// A constant, an argument, a dimension, or the rounds of a `while_loop`.
  Bits bits = 0;
  /// A body is the steps that follow, up to `body_end`. A branch's other body goes on to `end`.
  int body_end = 0, end = 0;
};

/// Every program runs in this launch. `Kind::thread` counts its threads.
inline constexpr std::array<int, 2> block_shape{4, 2};
inline constexpr int grid_blocks = 3;
inline constexpr int thread_count = block_shape[0] * block_shape[1] * grid_blocks;
inline constexpr int most_rounds = 5;

struct Program {
  std::uint64_t seed = 0;
  std::vector<Step> steps;
  /// For each step, its last value in each thread, or zero where it never ran. An output's value is
  /// the digest so far.
  std::vector<std::vector<Bits>> values;
  /// Of all that each thread has output.
  std::array<Bits, thread_count> digests{};
};

/// The digest after one more output. A store for each would take PoCL far longer to compile.
template <class T>
T digested(const T& digest, const T& value) {
  return (digest ^ (digest >> 29)) * Bits{0x9E3779B97F4A7C15} + value;
}

/// There is an input for each type that a buffer can hold, with a row of values for the threads.
inline constexpr int input_rows = 16;
const std::vector<Bits>& input_of(Type type);

constexpr bool integer(Type type) { return type >= Type::i8 && type <= Type::index; }
constexpr bool real(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool half(Type type) { return type == Type::f16 || type == Type::bf16; }
constexpr bool storable(Type type) { return type != Type::boolean && type != Type::index; }

/// Whether the DSL has this operation on that type. A cast or a bit cast gives a `to`.
constexpr bool exists(Kind kind, Type type, Type to) {
  const bool number = integer(type) || real(type);
  // OpenCL may divide floats inexactly.
  if (kind == Kind::div) return number && type != Type::f32;
  if (kind <= Kind::fma) return number;
  if (kind <= Kind::shr) return integer(type);
  if (kind <= Kind::leading_zeros) return integer(type) && storable(type) && size_of(type) >= 4;
  if (kind <= Kind::copysign) return real(type);
  if (kind <= Kind::ge) return number;
  if (kind <= Kind::ne) return !half(type);
  if (kind <= Kind::logical_not) return type == Type::boolean;
  if (kind == Kind::bit_cast) return storable(type) && storable(to) && size_of(type) == size_of(to);
  return kind <= Kind::through_array;
}

constexpr int operand_count(Kind kind) {
  using enum Kind;
  if (kind == fma || kind == select) return 3;
  const bool unary = kind == neg || kind == abs || kind == bit_not || kind == logical_not ||
                     (kind >= popcount && kind <= rint) || kind >= cast;
  return unary ? 1 : 2;
}

constexpr bool compares(Kind kind) { return kind >= Kind::lt && kind <= Kind::ne; }

/// The result on the host, or nothing if it is undefined or a device may give another.
std::optional<Bits> compute(Kind kind, Type from, Type to, Bits a, Bits b = 0, Bits c = 0);
bool is_nan(Type type, Bits bits);
/// A value that is likely to be at an edge: of the type's range, of a width, or of a rounding.
Bits edge_value(Type type, Bits random);

}  // namespace hone::test::programs
