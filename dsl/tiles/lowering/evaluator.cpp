#include "dsl/tiles/lowering/evaluator.hpp"

#include "hone/dsl/error.hpp"

namespace hone::tiling {

Evaluator::Scope::~Scope() {
  for (auto& learned = evaluator_.learned_; learned.size() > mark_; learned.pop_back())
    evaluator_.known_.erase(learned.back());
}

Evaluator::Key Evaluator::key(Id id, Spot spot) const {
  const SpanSet set = analysis.spans(id);
  return set == 0 ? Key{id, nullptr, 0}
                  : Key{id, spot.layout, spot.layout->project(spot.slot, set)};
}

Operand Evaluator::learn(const Key& key, Operand value) {
  if (known_.insert_or_assign(key, value).second) learned_.push_back(key);
  return value;
}

void Evaluator::hold(Id anchor, const Layout& layout, const Operands& values) {
  homes_[anchor] = &layout;
  auto next = values.begin();
  for (const int slot : layout.slots_of(analysis.spans(anchor)))
    learn(key(anchor, {&layout, slot}), *next++);
}

void Evaluator::prepare(const std::vector<Id>& nodes, const Layout& layout) {
  std::vector<Id> leaves;
  for (const Id node : nodes) analysis.for_leaves(node, [&](Id id) { leaves.push_back(id); });
  for (const Id id : leaves) {
    const SpanSet set = analysis.spans(id);
    if (set == 0 || known_.contains(key(id, {&layout}))) continue;
    const Layout* from = homes_.contains(id) ? homes_[id] : nullptr;
    // A load along a streamed span is kept nowhere.
    if (from == nullptr && analysis.is_anchor(id)) prepare(program[id].operands, layout);
    if (from == nullptr && program[id].op == Op::element) {
      from = arrangement.crosswise(id, layout);
      if (from != nullptr && !exchange.claim_room(program[id].type, set)) from = nullptr;
    }
    if (from == nullptr) continue;
    const Operands moved = exchange.move(all(id, *from, set), set, *from, layout);
    auto next = moved.begin();
    for (const int slot : layout.slots_of(set)) learn(key(id, {&layout, slot}), *next++);
  }
}

Operand Evaluator::value(Id id, Spot spot) {
  const Key own = key(id, spot);
  const auto found = known_.find(own);
  return found != known_.end() ? found->second
                               : learn(own, compute(id, {spot.layout, std::get<2>(own)}));
}

Operand Evaluator::compute(Id id, Spot spot) {
  const Node& node = program[id];
  if (node.op == Op::coordinate)
    return (thread_position(node.detail, *spot.layout) +
            spot.layout->slot_offset(spot.slot, node.detail))
        .operand();
  if (node.op == Op::axis_size)
    return arrangement.surroundings.size(program, node.detail).operand();
  if (node.op == Op::element) return load_element(id, spot);
  if (analysis.is_anchor(id))
    throw InternalError("a tile is used in a layout that it was not brought to");
  Operands arguments;
  for (const Id argument : arguments_of(program, id)) arguments.push_back(value(argument, spot));
  const bool may_be_dead =
      analysis.spans(id) != 0 || (analysis.parent(id) >= 0 && !analysis.predicates_of(id).empty());
  return replay(arrangement.surroundings.plan, program, id, std::move(arguments), may_be_dead);
}

Operand Evaluator::value_at(Id id, int span, const Index& position) {
  const Scope scope(*this);
  const Operand own = std::exchange(starts_[span], position.operand());
  const Operand result = value(id, {&point_});
  starts_[span] = own;
  return result;
}

Value<std::uint32_t> Evaluator::pair(Id id, std::array<Spot, 2> spots,
                                     const std::array<Condition, 2>& conditions) {
  const Node& node = program[id];
  const bool rounds = node.op == Op::cast && program[node.operands[0]].type == Type::f32 &&
                      !detail::is_integer(node.type);
  const Id source = rounds ? node.operands[0] : id;
  const auto half = [&](int i) {
    return choose(conditions.at(i), value(source, spots.at(i)), constant(program[source].type, 0));
  };
  const Operand low = half(0), high = half(1);
  return rounds ? round_pair(low, high, node.type) : join_pair(low, high);
}

Operands Evaluator::all(Id id, const Layout& layout, SpanSet set) {
  Operands values;
  for (const int slot : layout.slots_of(set)) values.push_back(value(id, {&layout, slot}));
  return values;
}

Index Evaluator::thread_position(int span, const Layout& layout) {
  const Key own{-1 - span, &layout, 0};
  const auto found = known_.find(own);
  return Index(found != known_.end()
                   ? found->second
                   : learn(own, (start(span) + layout.thread_offset(span)).operand()));
}

bool Evaluator::ends_with_a_tile(int span, const Layout& layout) const {
  const Geometry& geometry = arrangement.geometry;
  const Size size = arrangement.size_along(span);
  if (is_interior(span)) return true;
  if (program.spans[span].kind == SpanInfo::Kind::whole && span != geometry.streamed)
    return size == (span == geometry.cut ? geometry.covers[span] * geometry.schedule.cluster
                                         : layout.coverage(span));
  const int step = geometry.schedule.extents[span] *
                   (span == geometry.cluster_span ? geometry.schedule.cluster : 1);
  return step == 1 || size % step == 0;
}

Condition Evaluator::is_inside(int span, Spot spot) {
  const Layout& layout = *spot.layout;
  const int offset = layout.slot_offset(spot.slot, span),
            extent = arrangement.schedule.extents[span];
  Condition inside = true;
  if (!ends_with_a_tile(span, layout)) inside = thread_position(span, layout) + offset < size(span);
  const bool has_next =
      program.spans[span].kind != SpanInfo::Kind::whole || span == arrangement.geometry.cut;
  if (has_next && layout.reaches(spot.slot, span, extent))
    inside = both(inside, layout.thread_offset(span) < extent - offset);
  return inside;
}

Condition Evaluator::takes_part(int span, Spot spot) {
  const Id loop = program.spans[span].loop;
  if (loop < 0 || program[loop].operands.empty() || is_interior(span)) return is_inside(span, spot);
  // The bounds are brought to the thread, so that each slot takes one comparison with a constant.
  const Layout& layout = *spot.layout;
  const int offset = layout.slot_offset(spot.slot, span),
            extent = arrangement.schedule.extents[span];
  const Index own = thread_position(span, layout), begin(value(program[loop].operands[0], spot));
  Index end = min(Index(value(program[loop].operands[1], spot)), size(span));
  if (layout.reaches(spot.slot, span, extent)) end = min(end, start(span) + extent);
  const Node& first = program[program[loop].operands[0]];
  const bool begins_at_zero = first.op == Op::constant && first.bits == 0;
  return both(max(end, 0) - own > offset,
              begins_at_zero ? Condition(true) : max(begin, 0) - own <= offset);
}

Condition Evaluator::meets(const std::vector<Predicate>& predicates, Spot spot) {
  Condition is_met = true;
  for (const Predicate& predicate : predicates) {
    const Condition own(value(predicate.node, spot));
    is_met = both(is_met, predicate.holds ? own : !own);
  }
  return is_met;
}

/// The slot's part is added last, so that a thread's elements share the rest.
Evaluator::Element Evaluator::locate(Id access, Spot spot) {
  const int tensor = program[access].region;
  const auto& subscripts = analysis.subscripts(access);
  Index of_thread = 0, of_slot = 0;
  Condition exists = true;
  for (int axis = 0; axis < std::ssize(subscripts); ++axis) {
    const Subscript& subscript = subscripts[axis];
    const bool is_shifted = subscript.form == Subscript::Form::shifted;
    Index base = is_shifted ? thread_position(subscript.span, *spot.layout)
                            : Index(value(subscript.node, spot));
    for (const auto& [term, sign] : subscript.terms)
      base = Index(combine(sign > 0 ? Op::add : Op::sub, base.operand(), uniform(term)));
    const std::int64_t offset =
        is_shifted ? subscript.shift + spot.layout->slot_offset(spot.slot, subscript.span) : 0;
    const Index stride = arrangement.surroundings.stride(program, tensor, axis);
    of_thread = of_thread + base * stride;
    of_slot = of_slot + stride * offset;
    if (subscript.is_plain) {
      if (is_shifted) exists = both(exists, is_inside(subscript.span, spot));
      continue;
    }
    if (!is_shifted || offset < 0 || !subscript.terms.empty())
      exists = both(exists, base + offset >= 0);
    exists = both(exists, base + offset < arrangement.surroundings.size(
                                              program, program.tensors[tensor].axes[axis]));
  }
  return {of_thread + of_slot, exists};
}

Operand Evaluator::load_element(Id access, Spot spot) {
  const Layout& layout = *spot.layout;
  const int width = arrangement.width(access, layout);
  const int step = width > 1 ? layout.run(arrangement.unit_span(access)).step : 1,
            lane = spot.slot / step % width;
  const int first = spot.slot - lane * step;
  const Element element = locate(access, {&layout, first});
  const Operand mask = element.exists.operand();
  const bool is_whole = width * size_of(program[access].type) == piece_bytes;
  const Operands values =
      detail::record_load(arrangement.tensor_of(access).memory, element.offset.operand(), width,
                          is_whole ? cache : Cache::normal, &mask);
  for (int i = 0; i < width; ++i) learn(key(access, {&layout, first + i * step}), values[i]);
  return values[lane];
}

std::function<void()> vector_store(Evaluator& evaluator, Id id, const std::vector<Spot>& run,
                                   detail::MemoryHandle memory, const Index& index,
                                   const std::function<Condition(Spot)>& keeps) {
  const Type type = evaluator.program[id].type;
  const auto is_kept = [&](Spot spot) { return keeps ? keeps(spot) : Condition(true); };
  const bool has_pairs = size_of(type) == 2 && run.size() > 1;
  Operands values;
  for (std::size_t i = 0; i < run.size(); i += has_pairs ? 2 : 1) {
    values.push_back(
        has_pairs ? evaluator.pair(id, {run[i], run[i + 1]}, {is_kept(run[i]), is_kept(run[i + 1])})
                        .operand()
                  : choose(is_kept(run[i]), evaluator.value(id, run[i]), constant(type, 0)));
  }
  return [=, at = index.operand()] {
    has_pairs ? detail::record_word_store(memory, at, values)
              : detail::record_store(memory, at, values, Cache::normal);
  };
}

std::vector<std::vector<Spot>> runs_of(const Layout& layout, SpanSet set, int span, int width) {
  const int step = width > 1 ? layout.run(span).step : 1;
  std::vector<std::vector<Spot>> runs;
  for (const int slot : layout.slots_of(set)) {
    if (slot / step % width != 0) continue;
    auto& run = runs.emplace_back();
    for (int i = 0; i < width; ++i) run.push_back({&layout, slot + i * step});
  }
  return runs;
}

}  // namespace hone::tiling
