// What can be known of a dot: where its operands come from, and where its result goes.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/tiles/program/analysis.hpp"

namespace hone::tiling {

Factor Analysis::factor_of(Id dot, Id node) const {
  const int depth = program[dot].detail;
  Factor factor{node, first_of(spans(node) & ~only(depth)), false, dot};
  const Id depth_loop = program.spans[depth].loop;
  const bool is_masked = depth_loop >= 0 && !program[depth_loop].operands.empty() &&
                         covers(spans(node), bound_spans(depth));

  if (program[node].op == Op::element && !has_state(node) && !is_masked) {
    const auto& own = subscripts(node);
    const auto plain_along = [&](int span) {
      return std::ranges::count_if(
          own, [&](const Subscript& s) { return s.is_plain && s.span == span; });
    };
    factor.is_direct =
        plain_along(depth) == 1 && plain_along(factor.own_span) == 1 &&
        std::ranges::count(own, Subscript::Form::uniform, &Subscript::form) == std::ssize(own) - 2;
  }
  if (has_state(node) || (is_masked && has_state(depth_loop))) return factor;

  const auto varies_in = [&](Id loop) {
    if (program[loop].op == Op::each_step) return has(depends(node), program[loop].detail);
    bool counts = false;
    for_cone(node, [&](Id id) { counts |= id == loop; });
    return counts;
  };
  for (Id around = parent(dot); is_loop(program[around].op) && !varies_in(around);
       around = parent(around))
    factor.site = around;
  if (factor.site == dot && program[parent(dot)].op == Op::each_step)
    factor.fetched_by = parent(dot);
  return factor;
}

void Analysis::find_accumulation(Product& product) const {
  const Id around = parent(product.node);
  for (const Id id : order_) {
    const Node& node = program[id];
    if (node.op != Op::assign || parent(id) != around) continue;
    const Id variable = node.operands[0];
    const Node& sum = program[node.operands[1]];
    if (sum.op != Op::add || std::ranges::count(sum.operands, product.node) != 1 ||
        uses(product.node) != 1 || uses(node.operands[1]) != 1 ||
        spans(variable) != spans(product.node))
      continue;
    // Under a mask only some elements are assigned.
    for (Id outer = around; outer != launch.node; outer = parent(outer)) {
      if (program[outer].op == Op::branch && spans(outer) != 0) return;
    }
    product.added_by = id;
    product.addend = sum.operands[sum.operands[0] == product.node ? 1 : 0];
    const auto touches = std::ranges::count_if(order_, [&](Id other) {
      return is_inside(other, around) && std::ranges::count(program[other].operands, variable) > 0;
    });
    const Node& addend = program[product.addend];
    product.only_accumulates = program[around].op == Op::each_step &&
                               !is_inside(variable, around) && addend.op == Op::read &&
                               addend.operands[0] == variable && parent(product.addend) == around &&
                               uses(product.addend) == 1 && touches == 2;
  }
}

/// Nothing but its own assignment may need its variable in the loop.
void Analysis::find_leader(Product& product) const {
  const Id loop = parent(product.node);
  if (product.added_by < 0 || product.only_accumulates || program[loop].op != Op::each_step) return;
  std::vector<const Product*> inside;
  for (const Product& own : products) {
    if (is_inside(own.node, loop)) inside.push_back(&own);
  }
  if (inside.size() != 2 || inside[1] != &product || inside[0]->added_by >= 0 ||
      parent(inside[0]->node) != loop)
    return;
  const Id variable = program[product.added_by].operands[0];
  bool is_needed = is_inside(variable, loop);
  for (const Id id : order_) {
    if (!is_inside(id, loop) || id == product.added_by || program[id].op == Op::read ||
        !(is_anchor(id) || is_statement(program[id].op)))
      continue;
    for (const Id operand : program[id].operands) {
      for_leaves(operand, [&](Id leaf) {
        is_needed |=
            leaf == variable || (program[leaf].op == Op::read &&
                                 program[leaf].operands[0] == variable && is_inside(leaf, loop));
      });
    }
  }
  if (!is_needed) product.can_follow = inside[0]->node;
}

void Analysis::add_product(Id dot) {
  const Node& node = program[dot];
  const SpanSet a = spans(node.operands[0]) & ~only(node.detail),
                b = spans(node.operands[1]) & ~only(node.detail);
  if (a == 0 || b == 0 || a == b) return;
  if (!std::has_single_bit(a) || !std::has_single_bit(b)) {
    fail(node.where,
         fmt::format("besides {}, the operands of this dot have {} and {}, but each may "
                     "have one span of its own; give a batch the extent `each`",
                     describe(only(node.detail)), describe(a), describe(b)));
  }
  const SpanSet bounds = bound_spans(node.detail);
  if (!covers(a, bounds) && !covers(b, bounds)) {
    fail(node.where,
         fmt::format("the bounds of this dot's loop vary along {}, which neither operand "
                     "has all of",
                     describe(bounds)));
  }
  Product found{
      dot, node.detail, {factor_of(dot, node.operands[0]), factor_of(dot, node.operands[1])}};
  found.has_known_course = true;
  for (Id around = parent(dot); around != launch.node; around = parent(around)) {
    found.has_known_course &=
        !has_state(around) && (program[around].op != Op::branch || spans(around) == 0);
    if (program[around].op == Op::each_step)
      found.has_known_course &=
          std::ranges::all_of(program[around].operands, [&](Id id) { return is_monotone(id); });
    found.course_spans |= depends(around);
  }
  find_accumulation(found);
  products.push_back(found);
}

}  // namespace hone::tiling
