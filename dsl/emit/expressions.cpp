#include "dsl/emit/expressions.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "support/text.hpp"

namespace hone::detail {
namespace {

/// C computes these as int, so each result has to be cut back.
bool is_small(Type type) { return is_integer(type) && size_of(type) < 4; }

template <class Real>
std::string real_literal(Real value) {
  const std::string text = fmt::format("{}", value);
  return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") +
         (sizeof(Real) == 4 ? "f" : "");
}

}  // namespace

Expressions::Expressions(const Ir& ir, const Usage& usage, Dialect& dialect, bool narrow_index)
    : node_names(ir.nodes.size()),
      region_names(ir.regions.size()),
      argument_names(ir.arguments.size()),
      ir_(ir),
      usage_(usage),
      dialect_(dialect),
      narrow_index_(narrow_index) {}

Type Expressions::concrete(Type type) const {
  return type != Type::index ? type : narrow_index_ ? Type::i32 : Type::i64;
}

std::string Expressions::type(Type type, int width) const {
  return width > 1 ? dialect_.vector_type(concrete(type), width) : dialect_.type(concrete(type));
}

std::string Expressions::at_least(Level level, const Text& text) {
  return text.level >= level ? text.text : "(" + text.text + ")";
}

Expressions::Text Expressions::operand(Id id) {
  return is_floating(ir_[id].op) || usage_.inlined[id] ? define(ir_[id]) : Text{node_names[id]};
}

Expressions::Text Expressions::cast_to(Type to, const Text& text) const {
  return {fmt::format("({}){}", type(to), at_least(Level::unary, text)), Level::unary};
}

Expressions::Text Expressions::constant(Type declared, std::uint64_t bits) {
  const Type type = concrete(declared);
  const auto signed_text = [](std::string text) {
    const Level level = text.starts_with('-') ? Level::unary : Level::primary;
    return Text{std::move(text), level};
  };
  if (type == Type::boolean) return {bits != 0 ? "true" : "false"};
  if (type == Type::f32) {
    const auto value = from_bits<float>(bits);
    if (std::isfinite(value)) return signed_text(real_literal(value));
    return {fmt::format("{}({:#x}u)", dialect_.bit_cast(Type::u32, type), bits)};
  }
  if (type == Type::f64) {
    const auto value = std::bit_cast<double>(bits);
    if (std::isfinite(value)) return signed_text(real_literal(value));
    return {fmt::format("{}({})", dialect_.bit_cast(Type::i64, type), literal(Type::i64, bits))};
  }
  const auto value = static_cast<std::int64_t>(bits);
  if (size_of(type) < 4) return cast_to(type, signed_text(std::to_string(value)));
  const std::string_view suffix = size_of(type) == 8 ? dialect_.words.long_suffix : "";
  if (!is_signed(type)) {
    return {bits > 0xFFFF ? fmt::format("{:#x}u{}", bits, suffix)
                          : fmt::format("{}u{}", bits, suffix)};
  }
  // The most negative number has no literal: its magnitude does not fit the type.
  if (value < 0 && wrap(type, -bits) == bits) {
    return {fmt::format("({}{} - 1)", value + 1, suffix)};
  }
  return signed_text(fmt::format("{}{}", value, suffix));
}

std::string Expressions::table_entry(Type type, std::uint64_t bits) {
  if (!is_real(type)) return literal(type, bits);
  const double value = type == Type::f32 ? from_bits<float>(bits) : std::bit_cast<double>(bits);
  if (std::isfinite(value)) return literal(type, bits);
  return std::isnan(value) ? "0.0f / 0.0f" : value > 0 ? "1.0f / 0.0f" : "-1.0f / 0.0f";
}

Expressions::Text Expressions::binary(const Node& node) {
  const Op op = node.op;
  Text left = operand(node.operands[0]);
  const Text right = operand(node.operands[1]);
  // Promoted to int, the product of two 16-bit numbers could overflow.
  if (node.wraps || (is_small(node.type) && (op == Op::mul || op == Op::shl)))
    left = cast_to(Type::u32, left);

  const auto [symbol, level] = operation(op).c;
  // Where C's precedence would surprise a reader, there are more brackets than it needs.
  Level least_left = Level::unary;
  Level least_right = Level::unary;
  if (level == Level::additive) {
    least_left = level;
    least_right = Level::multiplicative;
  } else if (level == Level::multiplicative) {
    least_left = level;
  } else if (level == Level::comparison) {
    least_left = least_right = Level::additive;
  } else if (level == Level::logical) {
    least_left = ir_[node.operands[0]].op == op ? level : Level::comparison;
    least_right = Level::comparison;
  }
  const Text text{
      fmt::format("{} {} {}", at_least(least_left, left), symbol, at_least(least_right, right)),
      level};
  return node.wraps || is_small(node.type) ? cast_to(node.type, text) : text;
}

Expressions::Text Expressions::unary(const Node& node) {
  const std::string sign(operation(node.op).c.text);
  Text value = operand(node.operands[0]);
  if (node.wraps) value = cast_to(Type::u32, value);
  const Text text{sign + at_least(Level::primary, value), Level::unary};
  return node.wraps || is_small(node.type) ? cast_to(node.type, text) : text;
}

Expressions::Text Expressions::call(const Node& node) {
  const Type type = concrete(node.type);
  if (node.op == Op::abs && is_integer(type) && !is_signed(type)) return operand(node.operands[0]);
  // Small operands are widened, so that one overload is the best match on both back ends.
  const Text text{
      fmt::format("{}({})", dialect_.function(node.op, type), join(node.operands, [&](Id id) {
                    return is_small(type) ? cast_to(Type::i32, operand(id)).text : use(id);
                  }))};
  const bool keeps_type =
      is_real(type) || (!is_small(type) && node.op != Op::abs && node.op != Op::popcount &&
                        node.op != Op::leading_zeros);
  return keeps_type ? text : cast_to(type, text);
}

Expressions::Text Expressions::convert(const Node& node) {
  const Type from = concrete(ir_[node.operands[0]].type);
  const Type to = concrete(node.type);
  Text value = operand(node.operands[0]);
  if (node.op == Op::cast && (from == Type::f16 || to == Type::f16)) {
    return {fmt::format("{}({})", dialect_.half_conversion(from == Type::f16), value.text)};
  }
  if (type(from) == type(to)) return value;
  if (node.op == Op::cast || is_real(from) == is_real(to)) return cast_to(to, value);
  const Text text{fmt::format("{}({})", dialect_.bit_cast(from, to), value.text)};
  return is_real(to) ? text : cast_to(to, text);
}

std::string Expressions::element(const Node& access) {
  return fmt::format("{}[{}]", region_names[access.region], use(access.operands[0]));
}

std::string Expressions::target(const Node& access, std::string_view qualifier) {
  const Region& region = ir_.regions[access.region];
  const bool is_global = region.storage == Storage::global;
  // Without an instruction for it, volatile is what makes a load see another block's write.
  const bool is_volatile = access.cache == Cache::l2;
  if (access.width == 1 && access.type == region.type && !is_volatile) return element(access);
  return fmt::format(
      "*({}{}{}{}*)&{}", is_global ? dialect_.words.global : dialect_.words.shared_pointer,
      qualifier, is_volatile ? "volatile " : "", type(access.type, access.width), element(access));
}

Expressions::Text Expressions::load(const Node& node) {
  const Region& region = ir_.regions[node.region];
  const bool read_only = !usage_.regions[node.region].written && !region.aliased;
  std::string hinted = ptx_load(dialect_, node.cache, node.type, node.width, read_only);
  if (hinted.empty() && usage_.loads_atomically(ir_, node))
    hinted = dialect_.atomic_load(node.type);
  Text text{hinted.empty() ? target(node, "const ")
                           : fmt::format("{}(&{})", hinted, element(node))};
  if (text.text.starts_with('*')) text.level = Level::unary;
  if (node.operands.size() == 1) return text;

  std::string zero = literal(node.type, 0);
  if (node.width > 1) {
    zero = dialect_.make_vector(node.type, node.width,
                                join(std::vector<std::string>(node.width, zero)));
  }
  return {fmt::format("{} ? {} : {}", at_least(Level::logical, operand(node.operands[1])),
                      text.text, zero),
          Level::conditional};
}

Expressions::Text Expressions::define(const Node& node) {
  if (operation(node.op).is_infix()) return binary(node);
  if (operation(node.op).c.level == Level::unary) return unary(node);
  switch (node.op) {
    case Op::constant: return constant(node.type, node.bits);
    case Op::argument: return {argument_names[node.detail]};
    case Op::thread_id:
    case Op::block_id:
    case Op::block_count: return cast_to(node.type, {dialect_.position(node.op, node.detail)});

    case Op::cast:
    case Op::bit_cast: return convert(node);
    case Op::read: return {node_names[node.operands[0]]};
    case Op::load: return load(node);
    case Op::address: return {"&" + element(node), Level::unary};
    case Op::assume: return operand(node.operands[0]);
    case Op::extract: {
      const Id whole = node.operands[0];
      return {gives_vector(ir_[whole].op)
                  ? fmt::format("{}.{}", node_names[whole], "xyzw"[node.detail])
                  : split(node_names[whole], ',')[node.detail]};
    }
    case Op::select: {
      std::array<std::string, 3> parts;
      for (int i = 0; i < 3; ++i) parts.at(i) = at_least(Level::logical, operand(node.operands[i]));
      const Text text{fmt::format("{} ? {} : {}", parts[0], parts[1], parts[2]),
                      Level::conditional};
      return size_of(node.type) < 4 && node.type != Type::boolean ? cast_to(node.type, text) : text;
    }
    default: return call(node);
  }
}

}  // namespace hone::detail
