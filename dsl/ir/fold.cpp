#include <bit>
#include <cmath>

#include "dsl/ir/passes.hpp"

namespace hone::detail {
namespace {

using Bits = std::uint64_t;

template <class T>
std::optional<Bits> compare(Op op, T a, T b) {
  switch (op) {
    case Op::lt: return a < b;
    case Op::le: return a <= b;
    case Op::gt: return a > b;
    case Op::ge: return a >= b;
    case Op::eq: return a == b;
    case Op::ne: return a != b;
    default: return std::nullopt;
  }
}

/// The operations whose result depends on the sign.
template <class T>
std::optional<Bits> fold_ordered(Op op, T a, T b, int width) {
  switch (op) {
    case Op::div:
    case Op::rem:
      // Dividing by -1 can overflow, and is too rare to be worth a check of its own.
      if (b == 0 || b == static_cast<T>(-1)) return std::nullopt;
      return op == Op::div ? a / b : a % b;
    case Op::min: return std::min(a, b);
    case Op::max: return std::max(a, b);
    case Op::shr:
      if (static_cast<Bits>(b) >= static_cast<Bits>(width)) return std::nullopt;
      return a >> b;
    default: return compare(op, a, b);
  }
}

std::optional<Bits> fold_integer(Op op, Type type, Bits a, Bits b) {
  const int width = 8 * size_of(type);
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::neg: return -a;
    case Op::abs: return is_signed(type) && static_cast<std::int64_t>(a) < 0 ? -a : a;
    case Op::bit_and:
    case Op::logical_and: return a & b;
    case Op::bit_or:
    case Op::logical_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::bit_not: return ~a;
    case Op::logical_not: return a == 0;
    case Op::shl: return b < static_cast<Bits>(width) ? std::optional(a << b) : std::nullopt;
    default:
      return is_signed(type) ? fold_ordered(op, static_cast<std::int64_t>(a),
                                            static_cast<std::int64_t>(b), width)
                             : fold_ordered(op, a, b, width);
  }
}

template <class T>
T real(Bits bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  } else {
    return std::bit_cast<double>(bits);
  }
}

template <class T>
std::optional<Bits> fold_real(Op op, T a, T b) {
  switch (op) {
    case Op::add: return to_bits(a + b);
    case Op::sub: return to_bits(a - b);
    case Op::mul: return to_bits(a * b);
    case Op::neg: return to_bits(-a);
    case Op::abs: return to_bits(std::abs(a));
    default: return compare(op, a, b);
  }
}

template <class From>
std::optional<Bits> convert(From value, Type to) {
  if (to == Type::boolean) return value != 0;
  if (to == Type::f32) return to_bits(static_cast<float>(value));
  if (to == Type::f64) return to_bits(static_cast<double>(value));
  if constexpr (std::is_integral_v<From>) {
    if (is_integer(to)) return static_cast<Bits>(value);
  }
  return std::nullopt;
}

std::optional<Bits> fold_cast(Type from, Type to, Bits bits) {
  if (from == Type::f32) return convert(real<float>(bits), to);
  if (from == Type::f64) return convert(real<double>(bits), to);
  if (from == Type::f16) return convert(float(std::bit_cast<f16>(std::uint16_t(bits))), to);
  return is_signed(from) ? convert(static_cast<std::int64_t>(bits), to) : convert(bits, to);
}

std::optional<Bits> evaluate(const Node& node, Type from, Bits a, Bits b) {
  if (node.op == Op::cast) return fold_cast(from, node.type, a);
  if (node.op == Op::bit_cast) return a;
  if (from == Type::f32) return fold_real(node.op, real<float>(a), real<float>(b));
  if (from == Type::f64) return fold_real(node.op, real<double>(a), real<double>(b));
  return fold_integer(node.op, from, a, b);
}

}  // namespace

std::uint64_t wrap(Type type, std::uint64_t bits) {
  const int spare = 64 - 8 * size_of(type);
  if (is_signed(type)) return static_cast<Bits>(static_cast<std::int64_t>(bits << spare) >> spare);
  return bits << spare >> spare;
}

std::optional<std::uint64_t> fold(const Ir& ir, const Node& node) {
  if (node.op < Op::add || node.op > Op::bit_cast || node.operands.size() > 2) return std::nullopt;
  const Node& first = ir[node.operands.front()];
  const Node& last = ir[node.operands.back()];
  if (first.op != Op::constant || last.op != Op::constant) return std::nullopt;
  const auto bits = evaluate(node, first.type, first.bits, last.bits);
  return bits ? std::optional(wrap(node.type, *bits)) : std::nullopt;
}

}  // namespace hone::detail
