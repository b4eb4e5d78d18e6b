#include "dsl/tiles/lowering/reductions.hpp"

#include <algorithm>

namespace hone::tiling {
namespace {

/// The thread's own part of each element that it has of the result.
Operands within_thread(Evaluator& evaluator, Id id, const Layout& layout) {
  const Analysis& analysis = evaluator.analysis;
  const Node& node = evaluator.program[id];
  const Op op = analysis.combiner_of(id);
  const SpanSet set = analysis.spans(id);
  const std::vector<int> results = layout.slots_of(set);
  Operands parts(results.size());
  for (const int slot : layout.slots_of(analysis.working_spans(id))) {
    const auto operand = [&](int i) {
      return detail::record_cast(evaluator.value(node.operands[i], {&layout, slot}), node.type);
    };
    const Operand first = operand(0),
                  term = node.op == Op::dot ? combine(Op::mul, first, operand(1)) : first;
    const Operand counted = choose(evaluator.takes_part(node.detail, {&layout, slot}), term,
                                   identity_of(op, node.type));
    Operand& part =
        parts[std::ranges::lower_bound(results, layout.project(slot, set)) - results.begin()];
    part = part.node < 0 ? counted : combine(op, part, counted);
  }
  return parts;
}

/// A load of one value a row, such as a gather, would else wait behind the row's barriers.
void load_ahead(Evaluator& evaluator, Id reduction, const Layout& layout) {
  const Analysis& analysis = evaluator.analysis;
  const SpanSet set = analysis.spans(reduction);
  if (!analysis.can_be_split) return;
  for (const Id load : analysis.loads) {
    if (analysis.spans(load) == set && !analysis.has_state(load) &&
        &evaluator.arrangement.home(set) == &layout)
      evaluator.all(load, layout, set);
  }
}

}  // namespace

void reduce(Evaluator& evaluator, const std::vector<Id>& together) {
  const Analysis& analysis = evaluator.analysis;
  const Geometry& geometry = evaluator.arrangement.geometry;
  const Id first = together.front();
  const int span = evaluator.program[first].detail;
  const Op op = analysis.combiner_of(first);
  const SpanSet set = analysis.spans(first);
  const Layout& layout = evaluator.arrangement.home(analysis.working_spans(first));
  const std::size_t count = layout.slots_of(set).size();
  for (const Id id : together) evaluator.prepare(analysis.inputs_of(id), layout);
  const auto of_thread = [&] {
    Operands all;
    for (const Id id : together)
      std::ranges::copy(within_thread(evaluator, id, layout), std::back_inserter(all));
    return all;
  };

  Operands parts;
  if (span == geometry.streamed) {
    Operands totals(count * together.size());
    for (Operand& total : totals)
      total = detail::declare_variable("total", identity_of(op, evaluator.program[first].type));
    walk_pieces(evaluator, [&] {
      Operands own = of_thread();
      for (std::size_t i = 0; i < own.size(); ++i)
        own[i] = combine(op, detail::read_variable(totals[i]), own[i]);
      for (std::size_t i = 0; i < own.size(); ++i) detail::assign_variable(totals[i], own[i]);
    });
    for (const Operand& total : totals) parts.push_back(detail::read_variable(total));
  } else {
    parts = of_thread();
  }
  load_ahead(evaluator, first, layout);
  parts = evaluator.exchange.reduce(std::move(parts), op, only(span), layout);
  if (span == geometry.cut && geometry.schedule.cluster > 1)
    parts = evaluator.exchange.reduce_in_cluster(std::move(parts), op, set, layout);
  for (std::size_t i = 0; i < together.size(); ++i)
    evaluator.hold(together[i], layout,
                   {parts.begin() + std::ptrdiff_t(i * count),
                    parts.begin() + std::ptrdiff_t((i + 1) * count)});
}

}  // namespace hone::tiling
