// Which values a block keeps, and which of them share a layout.

#include <algorithm>

#include "dsl/tiles/program/analysis.hpp"

namespace hone::tiling {

bool Analysis::is_anchor(Id id) const {
  const Op op = program[id].op;
  return op == Op::read || op == Op::reduce || op == Op::dot || op == Op::counted_loop ||
         is_anchored_load_[id];
}

std::vector<Predicate> Analysis::conditions_of(Id id) const {
  std::vector<Predicate> predicates;
  for (; parent(id) != launch.node; id = parent(id)) {
    const Node& around = program[parent(id)];
    if (around.op == Op::branch)
      predicates.push_back({around.operands[0], std::ranges::count(around.body, id) > 0});
  }
  return predicates;
}

std::vector<Predicate> Analysis::predicates_of(Id id) const {
  std::vector<Predicate> predicates = conditions_of(id);
  std::erase_if(predicates, [&](const Predicate& own) { return spans(own.node) == 0; });
  return predicates;
}

SpanSet Analysis::working_spans(Id id) const {
  const Node& node = program[id];
  if (node.op == Op::assign) return spans(node.operands[0]);
  const bool reduces = node.op == Op::reduce || (node.op == Op::dot && product(id) == nullptr);
  return spans(id) | (reduces ? only(node.detail) : 0);
}

std::vector<Id> Analysis::inputs_of(Id id) const {
  const Node& node = program[id];
  if (node.op == Op::read || product(id) != nullptr) return {};
  std::vector<Id> inputs(node.operands.begin() + (node.op == Op::assign ? 1 : 0),
                         node.operands.end());
  if (node.op == Op::assign || node.op == Op::set_element) {
    for (const Predicate& predicate : predicates_of(id)) inputs.push_back(predicate.node);
  }
  const SpanSet masked = node.op == Op::set_element                    ? spans(id)
                         : node.op == Op::reduce || node.op == Op::dot ? only(node.detail)
                                                                       : 0;
  for (const int span : members(masked)) {
    const Id loop = program.spans[span].loop;
    if (loop >= 0)
      inputs.insert(inputs.end(), program[loop].operands.begin(), program[loop].operands.end());
  }
  return inputs;
}

bool Analysis::is_monotone(Id node) const {
  const Node& own = program[node];
  if (spans(node) == 0 || own.op == Op::coordinate) return true;
  const bool keeps_order = own.op == Op::add || own.op == Op::sub || own.op == Op::mul ||
                           own.op == Op::min || own.op == Op::max;
  if (own.type != Type::index || (!keeps_order && own.op != Op::div)) return false;
  const Id left = own.operands[0], right = own.operands[1];
  if (spans(right) == 0) return is_monotone(left);
  return keeps_order && spans(left) == 0 && is_monotone(right);
}

/// A load of what the launch writes must come ahead of the write. It can wait for its use only if
/// that is the very next store.
void Analysis::find_anchored_loads() {
  for (const Id load : loads) {
    if (!is_written(program[load].region)) continue;
    const auto next =
        std::ranges::find_if(std::ranges::find(order_, load), order_.end(),
                             [&](Id id) { return program[id].op == Op::set_element; });
    bool can_wait = next != order_.end() && parent(*next) == parent(load);
    for (const Id id : order_) {
      const Op op = program[id].op;
      if (!can_wait || id == *next || !(is_statement(op) || op == Op::reduce || op == Op::dot))
        continue;
      for (const Id operand : program[id].operands)
        for_cone(operand, [&](Id inner) { can_wait &= inner != load; });
    }
    is_anchored_load_[load] = !can_wait;
  }
}

int Analysis::family_of(SpanSet set) const {
  auto found = std::ranges::find(families, set);
  if (found == families.end())
    found = std::ranges::find_if(families, [&](SpanSet own) { return covers(own, set); });
  return static_cast<int>(found - families.begin());
}

void Analysis::find_families() {
  std::vector<std::pair<SpanSet, std::vector<Id>>> uses;
  for (const Id id : order_) {
    const Node& node = program[id];
    if (node.op == Op::each_step) {
      for (const Id bound : node.operands) {
        if (!is_monotone(bound)) uses.push_back({spans(bound), {bound}});
      }
    } else if (is_anchor(id) || (is_statement(node.op) && node.op != Op::branch)) {
      uses.emplace_back(working_spans(id), inputs_of(id));
    }
  }
  for (const Product& own : products) {
    if (std::ranges::count(families, spans(own.node)) == 0) families.push_back(spans(own.node));
    for (const Factor& factor : own.factors) {
      const Id loop = program.spans[own.depth_span].loop;
      if (!has_state(factor.node) && (loop < 0 || !has_state(loop))) continue;
      uses.push_back({spans(factor.node), {factor.node}});
      if (loop >= 0) uses.emplace_back(spans(factor.node), program[loop].operands);
    }
  }
  // The largest first, so that each smaller set finds a family that covers it.
  std::ranges::stable_sort(uses, std::greater{},
                           [](const auto& use) { return std::popcount(use.first); });
  for (const auto& use : uses) {
    if (family_of(use.first) == std::ssize(families)) families.push_back(use.first);
  }
  for (const auto& use : uses) {
    for (const Id input : use.second) {
      for_leaves(input, [&](Id id) {
        const bool is_moved =
            is_anchor(id) && spans(id) != 0 && family_of(working_spans(id)) != family_of(use.first);
        if (is_moved && std::ranges::count(moved, id) == 0) moved.push_back(id);
      });
    }
  }
}

std::vector<Id> Analysis::reductions_with(Id first) const {
  std::vector together{first};
  const Body& body = std::ranges::count(program[parent(first)].body, first) > 0
                         ? program[parent(first)].body
                         : program[parent(first)].otherwise;
  for (auto next = std::ranges::find(body, first) + 1;
       next != body.end() && !is_statement(program[*next].op); ++next) {
    const Id id = *next;
    bool joins = std::ranges::count(reductions, id) > 0 && combiner_of(id) == combiner_of(first) &&
                 program[id].type == program[first].type &&
                 program[id].detail == program[first].detail && spans(id) == spans(first);
    for (const Id input : joins ? inputs_of(id) : std::vector<Id>{})
      for_leaves(input, [&](Id leaf) { joins &= !is_anchor(leaf) || precedes(leaf, first); });
    if (joins) together.push_back(id);
  }
  return together;
}

}  // namespace hone::tiling
