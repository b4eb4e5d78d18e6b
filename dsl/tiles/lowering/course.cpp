#include "dsl/tiles/lowering/course.hpp"

#include <algorithm>

#include "hone/dsl/threads.hpp"
#include "hone/hardware/synchronization.hpp"

namespace hone::tiling {
namespace {

/// The least or the greatest of a bound in the tile.
Index extreme_of(Evaluator& evaluator, Id bound, Op op, const Index& neutral) {
  const Arrangement& arrangement = evaluator.arrangement;
  const SpanSet set = evaluator.analysis.spans(bound);
  if (set == 0) return Index(evaluator.uniform(bound));
  if (evaluator.analysis.is_monotone(bound)) {
    const int span = first_of(set);
    const Index first = evaluator.start(span),
                last = min(first + arrangement.schedule.extents[span], evaluator.size(span)) - 1;
    const Operand at_first = evaluator.value_at(bound, span, first);
    return Index(combine(op, at_first, evaluator.value_at(bound, span, last)));
  }
  const Layout& layout = arrangement.home(set);
  evaluator.prepare({bound}, layout);
  Operand own = neutral.operand();
  for (const int slot : layout.slots_of(set)) {
    Condition inside = true;
    for (const int span : members(set))
      inside = both(inside, evaluator.is_inside(span, {&layout, slot}));
    own = combine(op, own,
                  choose(inside, evaluator.value(bound, {&layout, slot}), neutral.operand()));
  }
  return Index(evaluator.exchange.reduce({own}, op, set, layout).front());
}

}  // namespace

TileGrid::TileGrid(const Arrangement& arrangement) : arrangement_(arrangement) {
  const Schedule& schedule = arrangement.schedule;
  const auto& all = arrangement.program.spans;
  for (const int span : arrangement.analysis.launch.spans) {
    // A batch of one needs no division.
    const bool is_single = all[span].is_each() && arrangement.size_along(span) == 1;
    if (all[span].kind == SpanInfo::Kind::dealt && !is_single) spans_.push_back(span);
  }
  if (schedule.order > 1)
    std::ranges::stable_partition(spans_, [&](int span) { return all[span].is_each(); });
  for (const int span : spans_) {
    const int blocks = span == arrangement.geometry.cluster_span ? schedule.cluster : 1;
    total_ = total_ * counts_.emplace_back(ceil_div(arrangement.size_along(span),
                                                    std::int64_t{schedule.extents[span]} * blocks));
  }
  constexpr int most_blocks = 1 << 30, blocks_per_unit = 8;
  const int units = arrangement.geometry.device.compute_units;
  if (schedule.persistent > 0)
    resident_ = std::max(units * schedule.persistent / schedule.cluster, 1);
  if (resident_ == 0 && total_ > most_blocks / schedule.cluster)
    resident_ = units * blocks_per_unit;
  folds_ = schedule.persistent > 0 && schedule.cluster == 1 && schedule.order == 1 &&
           !spans_.empty() && arrangement.analysis.bounds_a_loop(spans_.back()) &&
           total_ > resident_;
}

Size TileGrid::blocks() const {
  return (resident_ > 0 ? min(total_, resident_) : total_) * arrangement_.schedule.cluster;
}

void TileGrid::for_tiles(Evaluator& evaluator, const std::function<void()>& body) const {
  const int cluster = arrangement_.schedule.cluster;
  const auto visit = [&](const Index& tile) {
    const Evaluator::Scope scope(evaluator);
    enter(evaluator, tile);
    body();
  };
  if (resident_ == 0) return visit(block_id() / cluster);
  if (folds_) {
    const Index total = on_device("tiles", total_);
    for (const Index first : range(block_id() * 2, total, 2 * resident_, Unroll{1}).named("pair")) {
      for (const Index tile : range(first, min(first + 2, total), 1, Unroll{1}).named("tile"))
        visit(tile);
    }
    return;
  }
  for (const Index tile :
       range(block_id() / cluster, on_device("tiles", total_), resident_, Unroll{1}).named("tile"))
    visit(tile);
}

void TileGrid::enter(Evaluator& evaluator, const Index& tile) const {
  const Schedule& schedule = arrangement_.schedule;
  const auto name = [&](std::size_t i) { return arrangement_.program.name_of(spans_[i]); };
  const auto count = [&](std::size_t i) { return on_device(name(i) + "_tiles", counts_[i]); };
  const auto place = [&](std::size_t i, const Index& number) {
    Index position = within(number, 0, count(i) - 1);
    if (folds_ && i + 1 == spans_.size())
      position = within(select(position % 2 == 0, count(i) - 1 - position / 2, position / 2), 0,
                        count(i) - 1);
    if (spans_[i] == arrangement_.geometry.cluster_span)
      position = position * schedule.cluster + hardware::cluster_rank();
    evaluator.set_start(spans_[i], let(name(i) + "_start", position * schedule.extents[spans_[i]]));
  };
  Index rest = tile;
  std::size_t left = spans_.size();
  if (schedule.order > 1 && left >= 2) {
    // Tiles go down a band before they move across, so those that run together share their data.
    left -= 2;
    const Index plane = on_device("plane_tiles", counts_[left] * counts_[left + 1]),
                band = count(left + 1) * schedule.order;
    const Index own = left > 0 ? rest % plane : rest;
    const Index top = own / band * schedule.order,
                height = max(min(count(left) - top, schedule.order), 1);
    place(left, top + own % band % height);
    place(left + 1, own % band / height);
    rest = rest / plane;
  }
  for (; left > 0; --left) {
    place(left - 1, left > 1 ? rest % count(left - 1) : rest);
    rest = rest / count(left - 1);
  }
  if (const Geometry& geometry = arrangement_.geometry; geometry.cut >= 0 && geometry.streamed < 0)
    evaluator.set_start(geometry.cut, hardware::cluster_rank() * geometry.covers[geometry.cut]);
}

Stretch stretch_of(Evaluator& evaluator, Id loop) {
  const Arrangement& arrangement = evaluator.arrangement;
  const Node& node = evaluator.program[loop];
  const int extent = arrangement.schedule.extents[node.detail];
  const Index size = evaluator.size(node.detail);
  Stretch all{0, size, extent};
  if (!node.operands.empty()) {
    const Index begin = extreme_of(evaluator, node.operands[0], Op::min, size);
    const Index end = extreme_of(evaluator, node.operands[1], Op::max, 0);
    all = {min(max(begin, 0), size) / extent * extent, min(max(end, 0), size), extent};
  }
  const int part = evaluator.program.spans[node.detail].shared_out_by;
  if (part < 0) return all;
  const Index steps =
      node.operands.empty()
          ? on_device("steps", ceil_div(arrangement.size_along(node.detail), extent))
          : (max(all.end - all.first, 0) + (extent - 1)) / extent;
  const auto start = [&](const Index& number) {
    return all.first + number * steps / evaluator.size(part) * extent;
  };
  return {start(evaluator.start(part)), min(start(evaluator.start(part) + 1), all.end), extent};
}

std::optional<Stretch> interior_of(Evaluator& evaluator, Id loop) {
  const Analysis& analysis = evaluator.analysis;
  const Node& node = evaluator.program[loop];
  const int extent = evaluator.arrangement.schedule.extents[node.detail];
  const auto is_along = [&](Id id) { return evaluator.program[id].detail == node.detail; };
  if (evaluator.arrangement.schedule.instruction == Instruction::fma ||
      std::ranges::none_of(analysis.reductions, is_along) ||
      std::ranges::any_of(analysis.products, &Product::only_accumulates))
    return std::nullopt;
  const Index size = evaluator.size(node.detail);
  if (node.operands.empty()) {
    if (evaluator.arrangement.size_along(node.detail) % extent == 0) return std::nullopt;
    return Stretch{0, size, extent};
  }
  const Index begin = extreme_of(evaluator, node.operands[0], Op::max, 0);
  return Stretch{begin, min(extreme_of(evaluator, node.operands[1], Op::min, size), size), extent};
}

void walk_step(Evaluator& evaluator, int span, const std::optional<Stretch>& interior,
               const std::function<void()>& body) {
  if (!interior) return body();
  const auto copy = [&](bool is_interior) {
    return [&, is_interior] {
      const Evaluator::Scope scope(evaluator);
      evaluator.set_interior(span, is_interior);
      body();
    };
  };
  const Index start = evaluator.start(span);
  branch_on(both(start >= interior->first, start + interior->extent <= interior->end), copy(true),
            copy(false));
}

std::pair<Index, int> part_of_cut(Evaluator& evaluator) {
  const Geometry& geometry = evaluator.arrangement.geometry;
  if (geometry.cut < 0) return {0, 1};
  if (geometry.schedule.cluster > 1) return {hardware::cluster_rank(), geometry.schedule.cluster};
  const int part = evaluator.program.spans[geometry.cut].shared_out_by;
  if (part < 0) return {0, 1};
  return {evaluator.start(part), int(evaluator.arrangement.size_along(part).fixed())};
}

bool always_runs(const Arrangement& arrangement, Id loop) {
  const Node& node = arrangement.program[loop];
  const int part = arrangement.program.spans[node.detail].shared_out_by;
  if (part < 0 || !node.operands.empty()) return node.operands.empty();
  return arrangement.size_along(part) <=
         ceil_div(arrangement.size_along(node.detail), arrangement.schedule.extents[node.detail]);
}

void walk_steps(Evaluator& evaluator, int span, const Stretch& stretch,
                const std::function<void()>& body) {
  const Unroll unroll{evaluator.analysis.products.empty() ? 0 : 1};
  for (const Index start : range(stretch.first, stretch.end, stretch.extent, unroll)
                               .named(evaluator.program.name_of(span) + "_start")) {
    const Evaluator::Scope scope(evaluator);
    evaluator.set_start(span, start);
    body();
  }
}

void walk_pieces(Evaluator& evaluator, const std::function<void()>& body) {
  const Geometry& geometry = evaluator.arrangement.geometry;
  const int span = geometry.streamed, extent = geometry.covers[span];
  const auto [part, parts] = part_of_cut(evaluator);
  walk_steps(evaluator, span, {part * extent, evaluator.size(span), extent * parts}, body);
}

void walk_counted_loop(Evaluator& evaluator, Id loop,
                       const std::function<void(const Body&)>& body) {
  const Node& node = evaluator.program[loop];
  Operands bounds;
  for (const Id bound : node.operands) bounds.push_back(evaluator.uniform(bound));
  for (const Index counter :
       Range(bounds[0], bounds[1], bounds[2], Unroll{node.detail}, node.name)) {
    const Evaluator::Scope scope(evaluator);
    evaluator.hold(loop, evaluator.arrangement.home(0), {counter.operand()});
    body(node.body);
  }
}

void walk_branch(Evaluator& evaluator, Id branch, const std::function<void(const Body&)>& body) {
  const Node& node = evaluator.program[branch];
  const auto side = [&](const Body& own) {
    return [&] {
      const Evaluator::Scope scope(evaluator);
      body(own);
    };
  };
  branch_on(Condition(evaluator.uniform(node.operands[0])), side(node.body), side(node.otherwise));
}

}  // namespace hone::tiling
