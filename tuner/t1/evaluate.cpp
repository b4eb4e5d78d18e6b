#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "hone/dsl/error.hpp"
#include "tuner/t1/tree.hpp"

namespace hone::t1 {
namespace {

class Machine {
 public:
  Machine(std::span<const Object> values, Arena& arena) : values_(values), arena_(arena) {}

  /// Most nodes are leaves, and a space is built from millions of evaluations.
  Object value(const Node& node) {
    return node.kind == Node::Kind::variable   ? values_[node.index]
           : node.kind == Node::Kind::constant ? node.constant
                                               : inner(node);
  }

 private:
  Object inner(const Node& node) {
    if (node.kind == Node::Kind::binary) {
      const Object left = value(node.children[0]);
      const Object right = value(node.children[1]);
      // Nearly all that conditions do, without a call.
      if (std::int64_t result = 0; left.is_integer() && right.is_integer()) {
        const Operator op = node.operators[0];
        if ((op == Operator::multiply &&
             !__builtin_mul_overflow(left.integer, right.integer, &result)) ||
            (op == Operator::add && !__builtin_add_overflow(left.integer, right.integer, &result)))
          return Object::of_integer(result);
      }
      return apply(node.operators[0], left, right, arena_);
    }
    return node.kind == Node::Kind::comparison ? Object::of_bool(chain_holds(node)) : rare(node);
  }

  bool chain_holds(const Node& node) {
    Object left = value(node.children[0]);
    for (std::size_t i = 0; i < node.operators.size(); ++i) {
      const Object right = value(node.children[i + 1]);
      if (!compare(node.operators[i], left, right, arena_)) return false;
      left = right;
    }
    return true;
  }

  [[gnu::noinline]] Object rare(const Node& node) {
    using Kind = Node::Kind;
    const auto child = [&](std::size_t i) { return value(node.children[i]); };
    switch (node.kind) {
      case Kind::local: return locals_.at(node.index);
      case Kind::negate: return signed_number(child(0), -1);
      case Kind::plus: return signed_number(child(0), 1);
      case Kind::invert: return Object::of_integer(~child(0).as_integer());
      case Kind::logical_not: return Object::of_bool(!child(0).is_true());
      case Kind::logical_and: return first_that_is(false, node);
      case Kind::logical_or: return first_that_is(true, node);
      case Kind::conditional: return child(child(0).is_true() ? 1 : 2);
      case Kind::list: return arena_.keep(values_of(node));
      case Kind::tuple: return arena_.keep(values_of(node), Object::Kind::tuple);
      case Kind::subscript: return item_of(values_of(node));
      case Kind::slice: return part_of(values_of(node));
      case Kind::call: return node.function(values_of(node), arena_);
      default: break;
    }
    std::vector<Object> items;
    gather(node, 1, items);
    return arena_.keep(std::move(items));
  }

  Object signed_number(const Object& number, int sign) {
    return number.is_integer() ? apply(Operator::multiply, number, Object::of_integer(sign), arena_)
                               : Object::of_real(sign * number.as_real());
  }

  /// Or else the last.
  Object first_that_is(bool wanted, const Node& node) {
    Object result;
    for (const Node& operand : node.children) {
      result = value(operand);
      if (result.is_true() == wanted) break;
    }
    return result;
  }

  std::vector<Object> values_of(const Node& node) {
    std::vector<Object> values;
    values.reserve(node.children.size());
    for (const Node& operand : node.children) values.push_back(value(operand));
    return values;
  }

  static Object item_of(const std::vector<Object>& operands) {
    const auto& items = operands[0].as_items();
    const std::int64_t index = operands[1].as_integer(), size = std::ssize(items);
    if (index < -size || index >= size)
      throw UsageError(fmt::format("a list of {} has no item {}", size, index));
    return items[index < 0 ? index + size : index];
  }

  Object part_of(const std::vector<Object>& operands) {
    const auto& items = operands[0].as_items();
    const auto place = [&](const Object& bound) {
      const std::int64_t index = bound.as_integer(), size = std::ssize(items);
      return items.begin() + std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size);
    };
    const auto first = place(operands[1]);
    return arena_.keep(std::vector<Object>(first, std::max(first, place(operands[2]))),
                       operands[0].kind);
  }

  void gather(const Node& node, std::size_t clause, std::vector<Object>& items) {
    if (clause == node.children.size()) return items.push_back(value(node.children[0]));
    const Node& next = node.children[clause];
    if (next.kind != Node::Kind::each) {
      if (value(next).is_true()) gather(node, clause + 1, items);
      return;
    }
    locals_.resize(most_locals);
    const Object list = value(next.children[0]);
    for (const Object& item : list.as_items()) {
      // The body's size counts, so that a long one in a long loop is refused as quickly.
      arena_.spend(1 + double(node.index) / 16);
      locals_[next.index] = item;
      gather(node, clause + 1, items);
    }
  }

  std::span<const Object> values_;
  Arena& arena_;
  std::vector<Object> locals_;
};

}  // namespace

Object evaluate(const Node& root, std::span<const Object> values, Arena& arena) {
  return Machine(values, arena).value(root);
}

}  // namespace hone::t1
