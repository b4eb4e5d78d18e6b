#include "tuner/t1/foresight.hpp"

#include <algorithm>
#include <optional>

#include "hone/dsl/error.hpp"
#include "tuner/t1/tree.hpp"

namespace hone::t1 {
namespace {

constexpr Bounds surely{1, 1}, surely_not{0, 0}, perhaps{0, 1};

/// Rounding never swaps two numbers, so bounds on reals are computed as the reals are. Integers are
/// exact, and a large one is not as a double.
Bounds spanning(std::initializer_list<double> ends) {
  constexpr double largest_exact = 0x1p52;
  if (std::ranges::any_of(ends, [](double end) { return std::isnan(end); })) return {};
  const auto [low, high] = std::minmax(ends);
  return {low < -largest_exact ? -HUGE_VAL : std::min(low, largest_exact),
          high > largest_exact ? HUGE_VAL : std::max(high, -largest_exact)};
}

Bounds hull(const std::optional<Bounds>& a, Bounds b) {
  return a ? Bounds{std::min(a->low, b.low), std::max(a->high, b.high)} : b;
}

Bounds bounds_of(const Object& value) {
  if (!value.is_number()) return {};
  const double number = value.is_integer() ? double(value.integer) : value.real;
  return spanning({number});
}

Bounds truth_of(Bounds value) {
  return value == surely_not ? surely_not : value.low > 0 || value.high < 0 ? surely : perhaps;
}

Bounds opposite(Bounds truth) { return {1 - truth.high, 1 - truth.low}; }

Bounds bounded(Operator op, Bounds a, Bounds b) {
  const auto by_corners = [&](auto f) {
    return spanning({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  };
  const bool divides = truth_of(b) == surely;
  switch (op) {
    case Operator::add: return spanning({a.low + b.low, a.high + b.high});
    case Operator::subtract: return spanning({a.low - b.high, a.high - b.low});
    case Operator::multiply: return by_corners(std::multiplies());
    case Operator::divide: return divides ? by_corners(std::divides()) : Bounds{};
    case Operator::floor_divide: {
      // A quotient may have been rounded up to a whole number.
      const Bounds quotient = bounded(Operator::divide, a, b);
      return {std::ceil(quotient.low) - 1, std::floor(quotient.high)};
    }
    case Operator::power: {
      if (a.low <= 0) return {};
      // The library's powers are nearly exact.
      const Bounds power = by_corners([](double x, double y) { return std::pow(x, y); });
      return spanning({power.low * (1 - 1e-12), power.high * (1 + 1e-12)});
    }
    case Operator::less: return a.high < b.low ? surely : a.low >= b.high ? surely_not : perhaps;
    case Operator::greater: return bounded(Operator::less, b, a);
    case Operator::less_equal: return opposite(bounded(Operator::less, b, a));
    case Operator::greater_equal: return opposite(bounded(Operator::less, a, b));
    case Operator::equal:
      return a.high < b.low || b.high < a.low ? surely_not
             : a == b && a.low == a.high      ? surely
                                              : perhaps;
    case Operator::unequal: return opposite(bounded(Operator::equal, a, b));
    case Operator::in:
    case Operator::not_in: return perhaps;
    default: return {};
  }
}

class Seer {
 public:
  Seer(std::span<const Object> values, std::span<const Bounds* const> open)
      : values_(values), open_(open) {}

  Bounds bounds(const Node& node) {
    if (node.kind == Node::Kind::constant) return bounds_of(node.constant);
    if (node.kind == Node::Kind::variable)
      return open_[node.index] != nullptr ? *open_[node.index] : bounds_of(values_[node.index]);
    const Bounds result = inner(node);
    if (result.low == result.high || is_open(node)) return result;
    try {
      Arena arena;
      return bounds_of(evaluate(node, values_, arena));
    } catch (const UsageError&) {
      // If that part is ever reached, the test of a whole config reports it.
      return {};
    }
  }

 private:
  [[nodiscard]] bool is_open(const Node& node) const {
    return (node.kind == Node::Kind::variable && open_[node.index] != nullptr) ||
           std::any_of(node.children.rbegin(), node.children.rend(),
                       [&](const Node& child) { return is_open(child); });
  }

  Bounds inner(const Node& node) {
    using Kind = Node::Kind;
    const auto child = [&](std::size_t i) { return bounds(node.children[i]); };
    switch (node.kind) {
      case Kind::plus: return child(0);
      case Kind::negate: return bounded(Operator::subtract, surely_not, child(0));
      case Kind::logical_not: return opposite(truth_of(child(0)));
      case Kind::binary: return bounded(node.operators[0], child(0), child(1));
      case Kind::comparison: return chain(node);
      case Kind::logical_and: return first_that_is(surely_not, node);
      case Kind::logical_or: return first_that_is(surely, node);
      case Kind::conditional: {
        const Bounds test = truth_of(child(0));
        return test == perhaps ? hull(child(1), child(2)) : child(test == surely ? 1 : 2);
      }
      case Kind::call: return call(node);
      default: return {};
    }
  }

  Bounds chain(const Node& node) {
    Bounds all = surely, left = bounds(node.children[0]);
    for (std::size_t i = 0; i < node.operators.size(); ++i) {
      const Bounds right = bounds(node.children[i + 1]);
      const Bounds link = bounded(node.operators[i], left, right);
      if (link == surely_not) return link;
      if (link == perhaps) all = link;
      left = right;
    }
    return all;
  }

  /// Or else the last.
  Bounds first_that_is(Bounds wanted, const Node& node) {
    std::optional<Bounds> result;
    for (const Node& operand : node.children) {
      const Bounds value = bounds(operand), truth = truth_of(value);
      if (truth == wanted || &operand == &node.children.back()) return hull(result, value);
      // A number that is false is 0.
      if (truth == perhaps)
        result = hull(result, wanted == surely_not && value != Bounds{} ? surely_not : value);
    }
    return {};
  }

  Bounds call(const Node& node) {
    static const Builtin sum = find_builtin("sum", 1), least = find_builtin("min", 1),
                         most = find_builtin("max", 1), absolute = find_builtin("abs", 1);
    if (node.function == absolute) {
      const Bounds value = bounds(node.children[0]);
      return {std::max({value.low, -value.high, 0.0}), std::max(-value.low, value.high)};
    }
    if (node.function != sum && node.function != least && node.function != most) return {};
    // Their items are in one list, or for `min` and `max` they are the arguments.
    const Node& first = node.children[0];
    const bool is_list = node.children.size() == 1 &&
                         (first.kind == Node::Kind::list || first.kind == Node::Kind::tuple);
    if (!is_list && (node.function == sum || node.children.size() == 1)) return {};
    std::optional<Bounds> all;
    for (const Node& item : (is_list ? first : node).children) {
      const Bounds next = bounds(item);
      all = !all                   ? next
            : node.function == sum ? bounded(Operator::add, *all, next)
            : node.function == least
                ? Bounds{std::min(all->low, next.low), std::min(all->high, next.high)}
                : Bounds{std::max(all->low, next.low), std::max(all->high, next.high)};
    }
    return all.value_or(Bounds{});
  }

  std::span<const Object> values_;
  std::span<const Bounds* const> open_;
};

}  // namespace

Bounds Bounds::of(std::span<const Object> values) {
  std::optional<Bounds> all;
  for (const Object& value : values) all = hull(all, bounds_of(value));
  return all.value_or(Bounds{});
}

bool may_hold(const Expression& expression, std::span<const Object> values,
              std::span<const Bounds* const> open) {
  return Seer(values, open).bounds(expression.tree().root) != surely_not;
}

}  // namespace hone::t1
