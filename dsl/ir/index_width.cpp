// Interval analysis of a kernel's indices.
//
// Sums and products are right modulo 2^32 whatever their size, so an index that comes from data may
// be narrow as long as it only addresses a small buffer. Every other use needs a proven range.
// A signed `int` that overflows is undefined, so what may do that is marked to wrap. That costs
// speed, since a compiler can then no longer move a constant term out of an address.

#include <algorithm>
#include <cmath>

#include "dsl/ir/passes.hpp"
#include "dsl/ir/usage.hpp"

namespace hone::detail {
namespace {

constexpr double narrow_limit = 0x1p31;
constexpr double wide_limit = 0x1p64;
/// How far a proof follows the terms of an address. They may be shared, so the work can double.
constexpr int most_address_depth = 8;

struct Interval {
  double low = -wide_limit;
  double high = wide_limit;
  bool from_data = true;

  [[nodiscard]] bool narrow() const { return low >= -narrow_limit && high < narrow_limit; }
  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
};

Interval span_of(std::initializer_list<double> values, bool from_data) {
  return {std::max(std::min(values), -wide_limit), std::min(std::max(values), wide_limit),
          from_data};
}

Interval hull(const Interval& a, const Interval& b) {
  return span_of({a.low, a.high, b.low, b.high}, a.from_data || b.from_data);
}

Interval overlap(const Interval& a, const Interval& b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

Interval exactly(std::uint64_t bits) {
  return span_of({static_cast<double>(static_cast<std::int64_t>(bits))}, false);
}

Interval any_value_of(Type type) {
  if (type == Type::boolean) return {0, 1};
  if (!is_integer(type)) return {};
  const double values = std::ldexp(1.0, 8 * size_of(type));
  return is_signed(type) ? Interval{-values / 2, values / 2 - 1} : Interval{0, values - 1};
}

/// Of an operation that is not listed here, nothing is known.
Interval binary(Op op, const Interval& a, const Interval& b) {
  const auto of = [&](std::initializer_list<double> values) {
    return span_of(values, a.from_data || b.from_data);
  };
  const auto corners = [&](auto f) {
    return of({f(a.low, b.low), f(a.low, b.high), f(a.high, b.low), f(a.high, b.high)});
  };
  switch (op) {
    case Op::add: return of({a.low + b.low, a.high + b.high});
    case Op::sub: return of({a.low - b.high, a.high - b.low});
    case Op::mul: return corners([](double x, double y) { return x * y; });
    case Op::min: return corners([](double x, double y) { return std::min(x, y); });
    case Op::max: return corners([](double x, double y) { return std::max(x, y); });
    case Op::shl:
      return corners([](double x, double y) { return x * std::exp2(std::clamp(y, 0.0, 64.0)); });
    case Op::shr:
      return corners(
          [](double x, double y) { return std::floor(x / std::exp2(std::clamp(y, 0.0, 64.0))); });
    case Op::div:
      if (b.low < 1) return of({-a.magnitude(), a.magnitude()});
      return corners([](double x, double y) { return std::trunc(x / y); });
    case Op::rem: {
      const double most = std::min(a.magnitude(), b.magnitude());
      return of({a.low < 0 ? -most : 0, most});
    }
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor: break;
    default: return {};
  }
  if (op == Op::bit_and && (a.low >= 0 || b.low >= 0)) return of({0, b.low >= 0 ? b.high : a.high});
  const double bound = std::exp2(std::ceil(std::log2(hull(a, b).magnitude() + 1)));
  return of({a.low >= 0 && b.low >= 0 ? 0 : -bound, bound - 1});
}

/// What an operand of a sum, difference, product or negation must be to give that result.
Interval solve(Op op, std::size_t position, const Interval& result, const Interval& other) {
  switch (op) {
    case Op::add: return binary(Op::sub, result, other);
    case Op::sub:
      return position == 0 ? binary(Op::add, result, other) : binary(Op::sub, other, result);
    case Op::neg: return binary(Op::sub, exactly(0), result);
    default: return other.low >= 1 ? binary(Op::div, result, other) : Interval{};
  }
}

class Analysis {
 public:
  Analysis(Ir& ir, double slack) : ir_(ir), slack_(slack), intervals_(ir.nodes.size()) {}

  bool run() {
    visit(ir_.body);
    if (fits_) mark_wrapping();
    return fits_;
  }

 private:
  [[nodiscard]] Interval interval(Id id) const {
    const Node& node = ir_[id];
    if (node.type != Type::index) return any_value_of(node.type);
    if (node.op == Op::constant) return exactly(node.bits);
    if (node.op != Op::argument) return intervals_[id];
    const NumberArgument& argument = ir_.arguments[node.detail];
    return around(argument.bits, argument.formula >= 0);
  }

  [[nodiscard]] Interval around(std::uint64_t bits, bool is_symbolic) const {
    const Interval now = exactly(bits);
    if (!is_symbolic) return now;
    return {std::min(now.low, 1.0), std::max(now.high, 1.0) * slack_, false};
  }

  [[nodiscard]] Interval blocks(int dimension) const {
    return around(ir_.grid[dimension], ir_.has_symbolic_grid.at(dimension));
  }

  [[nodiscard]] double most_elements(int region) const {
    return around(ir_.regions[region].count, ir_.regions[region].is_symbolic).high;
  }

  /// Whether only the low 32 bits of that operand matter to the low 32 bits of the result.
  static bool is_modular(const Node& node, std::size_t position) {
    if (node.op == Op::cast) return is_integer(node.type) && size_of(node.type) <= 4;
    if (node.op == Op::assume) return position == 0;
    return position < operation(node.op).modular;
  }

  [[nodiscard]] Interval evaluate(const Node& node) const {
    const auto operand = [&](int i) { return interval(node.operands[i]); };
    switch (node.op) {
      case Op::thread_id: return {0, ir_.block[node.detail] - 1.0, false};
      case Op::block_id: return {0, std::max(blocks(node.detail).high - 1, 0.0), false};
      case Op::block_count: return blocks(node.detail);
      case Op::assume:
        return {std::max(operand(0).low, operand(1).low),
                std::min(operand(0).high, operand(2).high), operand(0).from_data};
      case Op::cast:
      case Op::read:
      case Op::declare:
      case Op::shuffle: return operand(0);
      case Op::neg: return binary(Op::sub, exactly(0), operand(0));
      case Op::bit_not: return binary(Op::sub, exactly(~0ULL), operand(0));
      case Op::abs: return {0, operand(0).magnitude(), operand(0).from_data};
      case Op::select: return hull(operand(1), operand(2));
      case Op::counted_loop: return hull(operand(0), operand(1));
      default:
        return node.operands.size() == 2 ? binary(node.op, operand(0), operand(1)) : Interval{};
    }
  }

  void check(Id id, const Node& node) {
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      if (ir_[node.operands[i]].type != Type::index) continue;
      const Interval operand = interval(node.operands[i]);
      fits_ &= operand.narrow() || (operand.from_data && is_modular(node, i));
    }
    if (is_access(node.op) || node.op == Op::address)
      fits_ &= most_elements(node.region) < narrow_limit;
    if (node.type != Type::index) return;
    if (node.op == Op::shl || node.op == Op::shr) fits_ &= interval(node.operands[1]).high < 32;
    // These have no form that wraps.
    if (node.op == Op::cast) fits_ &= !is_real(ir_[node.operands[0]].type);
    if (node.op == Op::div || node.op == Op::abs) fits_ &= intervals_[id].narrow();
    if (node.op == Op::rem) {
      fits_ &=
          interval(node.operands[0]).low > -narrow_limit || interval(node.operands[1]).low >= 0;
    }
    if (node.op == Op::counted_loop) {
      fits_ &= binary(Op::add, intervals_[id], interval(node.operands[2])).narrow();
    }
  }

  void visit(const Body& body) {
    for (const Id id : body) {
      const Node& node = ir_[id];
      if (node.op == Op::assign) {
        intervals_[node.operands[0]] = hull(interval(node.operands[0]), interval(node.operands[1]));
      } else if (node.type == Type::index) {
        intervals_[id] = evaluate(node);
      }
      check(id, node);
      if (is_loop(node.op)) {
        // A later round may see any write of the loop.
        walk(ir_, node.body, [&](Id inner) {
          if (ir_[inner].op == Op::assign) intervals_[ir_[inner].operands[0]] = {};
        });
      }
      visit(node.body);
      visit(node.otherwise);
    }
  }

  [[nodiscard]] bool may_overflow(Id id) const {
    const Node& node = ir_[id];
    const bool is_arithmetic =
        node.op == Op::add || node.op == Op::sub || node.op == Op::mul || node.op == Op::neg;
    return is_arithmetic && node.type == Type::index &&
           !(interval(id).narrow() && interval(node.operands.front()).narrow() &&
             interval(node.operands.back()).narrow());
  }

  void mark_wrapping() {
    bool any = false;
    walk(ir_, ir_.body, [&](Id id) { any |= ir_[id].wraps = may_overflow(id); });
    if (!any) return;
    inlined_ = Usage(ir_).inlined;
    stretches_.resize(ir_.nodes.size());
    number_stretches(ir_.body);
    walk(ir_, ir_.body, [&](Id id) {
      const Node& node = ir_[id];
      if (!is_access(node.op)) return;
      const Interval bounds{0, most_elements(node.region) - 1};
      bound_by_access(id, node.operands[0], bounds, most_address_depth);
    });
  }

  /// A thread that runs a node goes on to run all the later ones of the same stretch.
  void number_stretches(const Body& body) {
    ++last_stretch_;
    for (const Id id : body) {
      stretches_[id] = last_stretch_;
      if (!writes(ir_[id].op, state::scope | state::flow)) continue;
      number_stretches(ir_[id].body);
      number_stretches(ir_[id].otherwise);
      ++last_stretch_;
    }
  }

  /// An access is within its array, which puts a term of its address in `range`. That spares the
  /// term its wrapping only if it is never computed without the access.
  void bound_by_access(Id access, Id term, const Interval& range, int depth) {
    if (depth == 0 || !may_overflow(term)) return;
    Node& node = ir_[term];
    const bool is_masked = ir_[access].op == Op::load && ir_[access].operands.size() > 1;
    const bool implies_access =
        inlined_[term] || (!is_masked && stretches_[term] == stretches_[access]);
    const std::array known{interval(node.operands.front()), interval(node.operands.back())};
    const std::array operands{overlap(known[0], solve(node.op, 0, range, known[1])),
                              overlap(known[1], solve(node.op, 1, range, known[0]))};
    if (!implies_access || !operands[0].narrow() || !operands[1].narrow()) return;
    node.wraps = false;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      bound_by_access(access, node.operands[i], operands.at(i), depth - 1);
    }
  }

  Ir& ir_;
  double slack_;
  std::vector<Interval> intervals_;
  std::vector<bool> inlined_;
  std::vector<int> stretches_;
  int last_stretch_ = 0;
  bool fits_ = true;
};

}  // namespace

bool narrow_indices(Ir& ir, int slack) { return Analysis(ir, slack).run(); }

}  // namespace hone::detail
