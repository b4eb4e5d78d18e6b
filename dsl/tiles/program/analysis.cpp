// Which spans each value has, and what form each subscript.

#include "dsl/tiles/program/analysis.hpp"

#include <algorithm>
#include <set>

namespace hone::tiling {

Analysis::Analysis(const Program& analysed, int position)
    : program(analysed),
      launch(program.launches[position]),
      depends_(program.ir.nodes.size()),
      has_state_(depends_.size()),
      is_anchored_load_(depends_.size()),
      parents_(depends_.size(), -1),
      uses_(depends_.size()) {
  for (int span = 0; span < std::ssize(program.spans); ++span)
    each_ |= program.spans[span].is_each() ? only(span) : 0;
  const Body& body = program[launch.node].body;
  index_nodes(body, launch.node);
  for (const Id id : order_) {
    const Node& node = program[id];
    if (node.op == Op::element) loads.push_back(id);
    if (node.op == Op::set_element) stores.push_back(id);
  }
  // A variable's spans may grow with each assignment, which earlier reads in a loop then see.
  while (infer(body, 0)) {
  }
  for (const int span : launch.spans) tile_spans |= only(span) & ~each_;
  for (const Id id : order_) {
    const Node& node = program[id];
    tile_spans |= spans(id) | (node.op == Op::each_step ? only(node.detail) : 0);
    const bool is_access = node.op == Op::element || node.op == Op::set_element;
    if (spans(id) != 0) operations_per_element += is_access ? 8 : 1;
    if (!is_access) continue;
    const std::vector<int>& axes = program.tensors[node.region].axes;
    std::vector<Subscript>& own = subscripts_[id];
    for (std::size_t i = 0; i < axes.size(); ++i)
      own.push_back(subscript_of(node.operands[node.operands.size() - axes.size() + i], axes[i]));
  }
  check(body, 0, 0);
  check_order();
  check_in_place();
  for (const Id id : order_) {
    if (program[id].op == Op::dot) add_product(id);
    if (program[id].op == Op::reduce || (program[id].op == Op::dot && product(id) == nullptr))
      reductions.push_back(id);
  }
  for (Product& own : products) find_leader(own);
  find_summing_loop();
  find_anchored_loads();
  find_families();
  find_streamable();
}

void Analysis::index_nodes(const Body& body, Id owner) {
  for (const Id id : body) {
    parents_[id] = owner;
    order_.push_back(id);
    for (const Id operand : program[id].operands) ++uses_[operand];
    index_nodes(program[id].body, id);
    index_nodes(program[id].otherwise, id);
  }
}

bool Analysis::infer(const Body& body, SpanSet conditions) {
  bool has_grown = false;
  for (const Id id : body) {
    const Node& node = program[id];
    SpanSet set = 0;
    bool state = node.op == Op::read || node.op == Op::reduce || node.op == Op::dot ||
                 (node.op == Op::element && is_written(node.region));
    for (const Id operand : node.operands) {
      set |= depends_[operand];
      state |= has_state_[operand];
    }
    if (node.op == Op::coordinate) set = only(node.detail);
    if (node.op == Op::reduce || node.op == Op::dot) {
      const Id loop = program.spans[node.detail].loop;
      set = (set | (loop >= 0 ? depends_[loop] : 0)) & ~only(node.detail);
    }
    if (node.op == Op::declare) set = node.detail != 0 ? node.bits | each_ : set | depends_[id];
    if (node.op == Op::set_element) set |= conditions;
    depends_[id] = set;
    has_state_[id] = state;
    if (node.op == Op::assign && program[node.operands[0]].detail == 0) {
      // A span of a loop inside the variable's scope cannot outlive its step.
      SpanSet more = set | conditions;
      for (const int span : members(more)) {
        const Id loop = program.spans[span].loop;
        if (loop >= 0 && !is_inside(node.operands[0], loop)) more &= ~only(span);
      }
      has_grown |= !covers(depends_[node.operands[0]], more);
      depends_[node.operands[0]] |= more;
    }
    const SpanSet inner = conditions | (node.op == Op::branch ? set : 0);
    has_grown |= infer(node.body, inner);
    has_grown |= infer(node.otherwise, inner);
  }
  return has_grown;
}

Subscript Analysis::subscript_of(Id node, int axis) const {
  Subscript result{node, spans(node) == 0 ? Subscript::Form::uniform : Subscript::Form::shifted};
  result.is_plain =
      program[node].op == Op::coordinate && program.spans[program[node].detail].axis == axis;
  if (result.form == Subscript::Form::uniform) return result;
  while (program[node].op != Op::coordinate) {
    const Node& sum = program[node];
    const bool subtracts = sum.op == Op::sub;
    if (sum.op != Op::add && !subtracts) return {result.node};
    const bool is_reversed = !subtracts && spans(sum.operands[0]) == 0;
    const Id term = sum.operands[is_reversed ? 0 : 1];
    if (spans(term) != 0) return {result.node};
    const auto number = static_cast<std::int64_t>(program[term].bits);
    if (program[term].op == Op::constant && number == static_cast<std::int16_t>(number)) {
      result.shift += subtracts ? -number : number;
    } else {
      result.terms.emplace_back(term, subtracts ? -1 : 1);
    }
    node = sum.operands[is_reversed ? 1 : 0];
  }
  result.span = program[node].detail;
  return result;
}

SpanSet Analysis::dealt_spans() const {
  SpanSet dealt = 0;
  for (const int span : launch.spans)
    dealt |= program.spans[span].kind == SpanInfo::Kind::dealt ? only(span) : 0;
  return dealt & ~each_;
}

SpanSet Analysis::bound_spans(int span) const {
  const Id loop = program.spans[span].loop;
  return loop >= 0 ? spans(loop) : 0;
}

bool Analysis::bounds_a_loop(int span) const {
  return std::ranges::any_of(
      order_, [&](Id id) { return program[id].op == Op::each_step && has(spans(id), span); });
}

bool Analysis::is_same_memory(int tensor, int other) const {
  return tensor == other || std::ranges::any_of(program.in_place, [&](const auto& pair) {
           return std::ranges::is_permutation(pair, std::array{tensor, other});
         });
}

bool Analysis::is_written(int tensor) const {
  return std::ranges::any_of(stores,
                             [&](Id id) { return is_same_memory(program[id].region, tensor); });
}

const Product* Analysis::product(Id node) const {
  const auto found = std::ranges::find(products, node, &Product::node);
  return found != products.end() ? &*found : nullptr;
}

bool Analysis::is_inside(Id node, Id statement) const {
  for (Id around = parent(node); around >= 0; around = parent(around)) {
    if (around == statement) return true;
  }
  return false;
}

void Analysis::visit_operands(Id node, const std::function<bool(Id)>& goes_on) const {
  std::set<Id> seen{node};
  for (std::vector<Id> pending{node}; !pending.empty();) {
    const Id id = pending.back();
    pending.pop_back();
    if (!goes_on(id)) continue;
    for (const Id operand : program[id].operands) {
      if (seen.insert(operand).second) pending.push_back(operand);
    }
  }
}

void Analysis::for_cone(Id node, const std::function<void(Id)>& visit) const {
  visit_operands(node, [&](Id id) {
    visit(id);
    return program[id].op != Op::read;
  });
}

void Analysis::for_leaves(Id node, const std::function<void(Id)>& visit) const {
  visit_operands(node, [&](Id id) {
    visit(id);
    return !is_anchor(id);
  });
}

bool Analysis::precedes(Id first, Id second) const {
  const auto side = [&](Id id, Id branch) {
    while (parent(id) != branch) id = parent(id);
    return std::ranges::count(program[branch].body, id);
  };
  for (Id around = parent(first); around != launch.node; around = parent(around)) {
    if (program[around].op == Op::branch && is_inside(second, around) &&
        side(first, around) != side(second, around))
      return false;
  }
  return std::ranges::find(order_, first) < std::ranges::find(order_, second);
}

}  // namespace hone::tiling
