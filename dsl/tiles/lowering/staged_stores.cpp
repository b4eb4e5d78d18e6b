#include "dsl/tiles/lowering/staged_stores.hpp"

#include <algorithm>

#include "dsl/ir/fragments.hpp"
#include "hone/dsl/threads.hpp"
#include "hone/hardware/matrices.hpp"

namespace hone::tiling {
namespace {

using detail::warpgroup_threads;

Condition leads_its_group() { return thread_id() % warpgroup_threads == 0; }

/// Whether the store writes all of a tile of 16-bit elements, and nothing has to wait for it.
bool can_be_staged(const Arrangement& arrangement, Id store) {
  const Analysis& analysis = arrangement.analysis;
  const Program& program = arrangement.program;
  const auto& subscripts = analysis.subscripts(store);
  const auto is_ordered_with = [&](Id other) {
    return analysis.is_same_memory(program[other].region, program[store].region) &&
           (analysis.precedes(store, other) || analysis.precedes(other, store));
  };
  const auto is_whole_box = [&](const Subscript& subscript) {
    if (subscript.form == Subscript::Form::uniform) return true;
    if (!subscript.is_plain) return false;
    const SpanInfo& span = program.spans[subscript.span];
    return span.kind == SpanInfo::Kind::whole ||
           (arrangement.geometry.covers[subscript.span] ==
                arrangement.schedule.extents[subscript.span] &&
            (span.loop < 0 || program[span.loop].operands.empty()));
  };
  for (Id around = analysis.parent(store); around >= 0; around = analysis.parent(around)) {
    if (program[around].op == Op::counted_loop) return false;
  }
  return size_of(program[store].type) == 2 && analysis.predicates_of(store).empty() &&
         std::ranges::all_of(subscripts, is_whole_box) &&
         std::ranges::count(subscripts, Subscript::Form::shifted, &Subscript::form) == 2 &&
         std::ranges::none_of(analysis.stores, is_ordered_with) &&
         arrangement.unit_span(store) >= 0;
}

}  // namespace

StagedStores::StagedStores(const Arrangement& arrangement) {
  const Geometry& geometry = arrangement.geometry;
  const Analysis& analysis = arrangement.analysis;
  if (arrangement.schedule.instruction != Instruction::wgmma) return;
  const int groups = arrangement.schedule.threads / warpgroup_threads;
  for (const Id store : analysis.stores) {
    const auto own = std::ranges::find(
        geometry.multiplications, analysis.spans(store),
        [&](const Multiplication& each) { return analysis.spans(each.product->node); });
    if (own == geometry.multiplications.end() || !can_be_staged(arrangement, store)) continue;

    // Each warpgroup has two buffers, which all stores share.
    const TensorView& tensor = arrangement.tensor_of(store);
    const Target* first = targets_.empty() ? nullptr : &targets_.begin()->second;
    const auto count = [&](int cols) { return 2 * groups * group_rows * cols; };
    const int part_rows = geometry.covers[own->rows()] / geometry.down,
              part_cols = geometry.covers[own->cols()] / geometry.schedule.across;
    int cols = first != nullptr ? first->piece_cols : 64;
    while (
        first == nullptr && cols >= 16 &&
        (part_cols % cols != 0 || geometry.shared_bytes + 2 * count(cols) > geometry.shared_limit))
      cols /= 2;
    if (cols < 16 || part_cols % cols != 0 ||
        (first != nullptr && arrangement.tensor_of(targets_.begin()->first).type != tensor.type))
      continue;
    const auto buffers = first != nullptr
                             ? first->buffers
                             : detail::declare_aligned("pieces", tensor.type, count(cols),
                                                       detail::most_shared_alignment, {});
    const int along = arrangement.unit_span(store);
    const bool is_transposed = along == own->rows();
    const int down = is_transposed ? own->cols() : own->rows(),
              high = is_transposed ? cols : group_rows, wide = is_transposed ? group_rows : cols;
    Target target{&*own, is_transposed, buffers, cols,
                  detail::SwizzledShape::of(high, wide, 2, {})};
    // A map writes a row's last 16 bytes whole.
    if (analysis.subscripts(store).size() <= detail::TensorRecipe::most_dimensions &&
        has_boxes(arrangement, store, along) && tensor.sizes[tensor.unit_axis()] % 8 == 0) {
      target.map.emplace(arrangement, store, std::array{down, along}, std::array{high, wide});
    } else {
      target.copying = {{{wide, along, 1},
                         {warpgroup_threads / wide, down, 1},
                         {geometry.schedule.across, own->cols(), part_cols},
                         {geometry.down, own->rows(), part_rows}},
                        {{part_cols / cols, own->cols(), cols},
                         {part_rows / group_rows, own->rows(), group_rows}}};
    }
    targets_.emplace(store, std::move(target));
  }
}

void StagedStores::prefetch() const {
  // The stores of one tensor most often share their map.
  const detail::BoxMover* last = nullptr;
  for (const auto& own : targets_) {
    const std::optional<AccessMap>& map = own.second.map;
    if (!map) continue;
    if (last == nullptr || *last != map->mover()) map->mover().prefetch({});
    last = &map->mover();
  }
}

void StagedStores::copy_out(Evaluator& evaluator, Id store, const Target& target, int piece,
                            const Index& start) {
  const Layout& layout = target.copying;
  const int wide = layout.of_thread[0].size, at_once = layout.of_thread[1].size,
            down = layout.of_thread[1].span;
  const auto& subscripts = evaluator.analysis.subscripts(store);
  const Index stride = evaluator.arrangement.surroundings.stride(
      evaluator.program, evaluator.program[store].region,
      int(std::ranges::find(subscripts, down, &Subscript::span) - subscripts.begin()));
  const Evaluator::Element first = evaluator.locate(store, {&layout, piece});
  const Index lane = thread_id() % warpgroup_threads,
              rows_left = evaluator.size(down) - evaluator.start(down) -
                          layout.thread_offset(down) - layout.slot_offset(piece, down);
  // A loop, or the compiler would keep each row's address and condition in a register.
  const int together = std::min(8, target.shape.rows / at_once);
  for (const Index top : range(0, target.shape.rows, together * at_once, Unroll{1}).named("top")) {
    Operands values;
    for (int i = 0; i < together; ++i) {
      const Index at = start + top * wide + target.shape.at(lane / wide + i * at_once, lane % wide);
      values.push_back(
          detail::record_load(target.buffers, at.operand(), 1, Cache::normal, nullptr).front());
    }
    for (int i = 0; i < together; ++i) {
      const Index row = top + i * at_once;
      branch_on(both(first.exists, row < rows_left), [&] {
        detail::record_store(evaluator.arrangement.tensor_of(store).memory,
                             (first.offset + row * stride).operand(), {&values[i], 1},
                             Cache::normal);
      });
    }
  }
}

void StagedStores::store(Evaluator& evaluator, Id store) const {
  const Geometry& geometry = evaluator.arrangement.geometry;
  const Target& target = targets_.at(store);
  const Layout& layout = evaluator.arrangement.home(evaluator.analysis.spans(store));
  const int rows = target.multiplication->rows(), cols = target.multiplication->cols(),
            width = target.piece_cols;
  const detail::SwizzledShape& shape = target.shape;
  const Index group = thread_id() / warpgroup_threads;
  const Index top = group / geometry.schedule.across * (geometry.covers[rows] / geometry.down);
  const Index left =
      group % geometry.schedule.across * (geometry.covers[cols] / geometry.schedule.across);
  // Each lane names one row of one of four matrices, which go down the sums' rows first.
  const Index line = thread_id() % 8, row = thread_id() / 32 % 4 * 16 + thread_id() / 8 % 2 * 8,
              col = thread_id() / 16 % 2 * 8;

  const int slots = width / 2, pieces = layout.slots() / slots;
  for (int piece = 0; piece < pieces; ++piece) {
    std::vector<detail::Words32> words(width / 16);
    for (int i = 0; i < slots; i += 2) {
      const int slot = piece * slots + i;
      words[i / 8].push_back(evaluator.pair(evaluator.program[store].operands[0],
                                            {{{&layout, slot}, {&layout, slot + 1}}},
                                            {true, true}));
    }
    // The last piece is always in the second buffer, so that the next store knows which is free.
    const int buffer = (piece + pieces) % 2;
    const Index start = (group * 2 + buffer) * shape.count();
    branch_on(leads_its_group(),
              [&] { hardware::wait_for_stores(piece == 0 && buffer == 1 ? 0 : 1); });
    meet_in_group(group);
    for (int i = 0; i < std::ssize(words); ++i) {
      const Index at = target.is_transposed ? shape.at(col + 16 * i + line, row)
                                            : shape.at(row + line, col + 16 * i);
      detail::store_matrices({target.buffers, (start + at).operand()}, words[i],
                             target.is_transposed);
    }
    if (target.map) hardware::fence_async();
    meet_in_group(group);
    if (!target.map) copy_out(evaluator, store, target, piece, start);
    // An empty group is committed too, since another store's wait counts on one for each piece.
    branch_on(leads_its_group(), [&] {
      const Evaluator::Scope scope(evaluator);
      const Index down = top + layout.slot_offset(piece * slots, rows),
                  across = left + layout.slot_offset(piece * slots, cols);
      if (target.map) {
        target.map->mover().store(target.is_transposed
                                      ? target.map->corner(evaluator, across, down)
                                      : target.map->corner(evaluator, down, across),
                                  {target.buffers, start.operand()});
      }
      hardware::commit_stores();
    });
  }
}

void StagedStores::finish() const {
  if (!targets_.empty()) branch_on(leads_its_group(), [] { hardware::wait_for_stores(0); });
}

}  // namespace hone::tiling
