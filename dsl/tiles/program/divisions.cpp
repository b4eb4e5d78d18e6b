// How the work on one tile can be divided: a loop's steps among blocks, and a whole span into
// pieces.

#include <algorithm>
#include <cmath>

#include "dsl/tiles/program/analysis.hpp"

namespace hone::tiling {

namespace {

/// Every part starts its maximum anew, and may meet nothing but padding. From minus infinity or
/// from zero, its factor would then be a NaN, though the whole loop's is not.
bool starts_harmlessly(const Program& program, Id maximum) {
  const Node& initial = program[program[maximum].operands[0]];
  const double value = initial.type == Type::f64
                           ? std::bit_cast<double>(initial.bits)
                           : std::bit_cast<float>(std::uint32_t(initial.bits));
  return initial.op == Op::constant && std::isfinite(value) && value != 0;
}

}  // namespace

bool Analysis::follows_from_maximum(Id factor, const Total& maximum) const {
  const int span = program[parent(maximum.updated)].detail;
  bool has_old = false, has_new = false, has_other = false;
  visit_operands(factor, [&](Id id) {
    const Node& node = program[id];
    const bool is_old = node.op == Op::read && node.operands[0] == maximum.variable &&
                        parent(id) == parent(maximum.updated);
    has_old |= is_old;
    has_new |= id == maximum.updated;
    if (is_old || id == maximum.updated) return false;
    has_other |= is_anchor(id) || node.op == Op::element ||
                 (node.op == Op::coordinate && node.detail == span);
    return !has_other;
  });
  return has_old && has_new && !has_other;
}

/// The maxima are in `totals` already.
std::optional<Total> Analysis::total_of(Id assignment) const {
  const Id loop = parent(assignment), variable = program[assignment].operands[0],
           value = program[assignment].operands[1];
  const auto is_old = [&](Id id) {
    return program[id].op == Op::read && program[id].operands[0] == variable && parent(id) == loop;
  };
  const auto is_of_the_step = [&](Id part, Id allowed) {
    bool is_so = true;
    visit_operands(part, [&](Id id) {
      if (id != allowed)
        is_so &= program[id].op != Op::read && (!has_state(id) || is_inside(id, loop));
      return is_so && id != allowed;
    });
    return is_so;
  };
  const Node& node = program[value];
  if (!detail::is_real(node.type) || (node.op != Op::add && node.op != Op::max))
    return std::nullopt;
  for (int side = 0; side < 2; ++side) {
    const Id kept = node.operands[side], part = node.operands[1 - side];
    if (is_old(kept) && is_of_the_step(part, -1)) return Total{variable, node.op, -1, -1, value};
    if (node.op != Op::add || program[kept].op != Op::mul) continue;
    const auto& terms = program[kept].operands;
    if (!is_old(terms[0]) && !is_old(terms[1])) continue;
    const Id factor = terms[is_old(terms[0]) ? 1 : 0];
    for (const Total& maximum : totals) {
      if (maximum.op == Op::max && starts_harmlessly(program, maximum.variable) &&
          follows_from_maximum(factor, maximum) && is_of_the_step(part, maximum.updated))
        return Total{variable, Op::add, factor, maximum.variable};
    }
  }
  return std::nullopt;
}

/// A loop's result does not depend on its steps. So the factor that brings a sum from one step's
/// maximum to the next one's also brings a block's sum to the maximum of all.
void Analysis::find_summing_loop() {
  const Body& body = program[launch.node].body;
  const auto first = std::ranges::find_if(
      body, [&](Id id) { return is_statement(program[id].op) && program[id].op != Op::declare; });
  if (first == body.end() || program[*first].op != Op::each_step || has_state(*first)) return;
  const Id loop = *first;
  SpanSet launched = 0;
  for (const int span : launch.spans) launched |= only(span);
  Body statements = program[loop].body;
  std::erase_if(statements, [&](Id id) { return !is_statement(program[id].op); });
  if (std::ranges::any_of(statements, [&](Id id) { return program[id].op != Op::assign; })) return;
  std::ranges::stable_partition(
      statements, [&](Id id) { return program[program[id].operands[1]].op == Op::max; });

  const auto is_kept = [&](Id assignment) {
    const std::optional<Total> total = total_of(assignment);
    if (!total || std::ranges::count(totals, total->variable, &Total::variable) > 0) return false;
    totals.push_back(*total);
    const auto reads_another_value = [&](Id id) {
      return program[id].op == Op::read && program[id].operands[0] == total->variable &&
             (precedes(id, loop) || (is_inside(id, loop) && precedes(assignment, id)));
    };
    // The parts go to a tensor, with one more axis for them.
    const SpanSet set = spans(total->variable);
    return covers(set, dealt_spans()) && !is_inside(total->variable, loop) &&
           std::ranges::none_of(order_, reads_another_value) &&
           members(set | launched).size() < detail::most_tensor_axes;
  };
  const auto is_in_loop = [&](const Product& each) { return is_inside(each.node, loop); };
  if (std::ranges::all_of(statements, is_kept) && std::ranges::all_of(products, is_in_loop)) {
    summing_loop = loop;
  } else {
    totals.clear();
  }
}

/// Each reduction along such a span is a pass of its own, and all the stores are one last pass.
void Analysis::find_streamable() {
  if (!products.empty()) return;
  for (const int span : members(tile_spans)) {
    if (program.spans[span].kind != SpanInfo::Kind::whole) continue;
    const auto allows = [&](Id id) {
      const Op op = program[id].op;
      if (!has(spans(id), span)) return true;
      if (op == Op::set_element)
        return parent(id) == launch.node && has(families[family_of(spans(id))], span);
      return op == Op::element || !(is_anchor(id) || is_statement(op));
    };
    const bool is_settled = streamable >= 0 && program.spans[streamable].shared_out_by >= 0;
    if (!is_settled && std::ranges::all_of(order_, allows)) streamable = span;
  }
  if (streamable < 0) return;

  std::vector<Id> along = reductions;
  std::erase_if(along, [&](Id id) { return program[id].detail != streamable; });
  // One block writes what lacks the span, while another might still have to read it.
  const auto is_overwritten = [&](Id load) {
    return is_written(program[load].region) && !has(spans(load), streamable);
  };
  can_be_cut = !along.empty() && std::ranges::none_of(loads, is_overwritten) &&
               std::ranges::all_of(along, [&](Id id) { return parent(id) == launch.node; });
  SpanSet launched = 0;
  for (const int span : launch.spans) launched |= only(span) & ~only(streamable);
  // What is loaded from the parts has every dealt span, so the reduction must have had it too.
  const auto fits_a_tensor = [&](Id id) {
    return program[id].type != Type::index && covers(spans(id), dealt_spans()) &&
           members(spans(id) | launched).size() < detail::most_tensor_axes;
  };
  can_be_split = can_be_cut && std::ranges::all_of(along, fits_a_tensor) &&
                 std::ranges::none_of(order_, [&](Id id) {
                   return is_statement(program[id].op) && program[id].op != Op::set_element;
                 });
}

}  // namespace hone::tiling
