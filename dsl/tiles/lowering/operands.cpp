#include "dsl/tiles/lowering/operands.hpp"

#include <algorithm>
#include <numeric>

#include "hone/hardware/copies.hpp"

namespace hone::tiling {
namespace {

bool is_bounded(const Analysis& analysis, const Multiplication& own, int side) {
  const Id loop = analysis.program.spans[own.depth()].loop;
  return loop >= 0 && !analysis.program[loop].operands.empty() &&
         covers(analysis.spans(own.factors[side]->node), analysis.bound_spans(own.depth()));
}

bool is_zero_past_the_depth(const Analysis& analysis, const Multiplication& own, int side) {
  const Id node = own.factors[side]->node;
  const auto is_depth = [&](const Subscript& subscript) {
    return subscript.is_plain && subscript.span == own.depth();
  };
  return analysis.program[node].op == Op::element && !analysis.has_state(node) &&
         !is_bounded(analysis, own, side) &&
         std::ranges::any_of(analysis.subscripts(node), is_depth);
}

}  // namespace

std::function<Condition(Spot)> depth_mask(Evaluator& evaluator, const Multiplication& own, int side,
                                          const Layout& layout) {
  const int depth = own.depth();
  evaluator.prepare({own.factors[side]->node}, layout);
  if (is_zero_past_the_depth(evaluator.analysis, own, side)) return {};
  if (!is_bounded(evaluator.analysis, own, side))
    return [&evaluator, depth](Spot spot) { return evaluator.is_inside(depth, spot); };
  evaluator.prepare(evaluator.program[evaluator.program.spans[depth].loop].operands, layout);
  return [&evaluator, depth](Spot spot) { return evaluator.takes_part(depth, spot); };
}

OperandBuffer::OperandBuffer(const Arrangement& arrangement, const Multiplication& own,
                             int own_side)
    : multiplication(own),
      side(own_side),
      factor(*own.factors[side]),
      feed(own.feeds[side]),
      type(arrangement.program[factor.node].type),
      has_depth_along_rows(arrangement.has_depth_along_rows(own, side)),
      row_span(has_depth_along_rows ? factor.own_span : own.depth()),
      col_span(has_depth_along_rows ? own.depth() : factor.own_span),
      rows(arrangement.geometry.covers[row_span]),
      cols(arrangement.geometry.covers[col_span]),
      copies(own.copies[side]) {
  const int piece = piece_bytes / size_of(type);
  int alignment = piece_bytes;
  const bool by_lanes = arrangement.schedule.instruction == Instruction::fma;
  const bool transposes = by_lanes && !arrangement.lies_along_own_span(factor);
  if (by_lanes) {
    // With an odd number of pieces in a row, those of a column lie in different banks.
    pitch_ = int(unsigned(ceil_div(cols, piece)) | (transposes ? 1U : 0U)) * piece;
  } else {
    shape = detail::SwizzledShape::of(rows, cols, size_of(type), {});
    alignment = 8 * shape.swizzle;
  }
  if (feed == Feed::held) return;
  const bool is_loaded = arrangement.program[factor.node].op == Op::element;
  memory = detail::declare_aligned(
      is_loaded ? arrangement.tensor_of(factor.node).name + "_tile" : "operand", type,
      std::int64_t{copies} * rows * std::max(pitch_, cols), alignment, {});
  auto extents = arrangement.geometry.covers;
  const int threads = arrangement.schedule.threads;
  if (!transposes) {
    filling_ = Layout::blocked({col_span, row_span}, extents, threads, piece);
    return;
  }
  // A warp takes 8 elements along the depth, which is a sector of the cache and a set of banks.
  constexpr int at_once = 8;
  extents[row_span] = at_once;
  filling_ =
      Layout::blocked({row_span, col_span}, extents, threads, can_fetch(arrangement) ? 1 : piece);
  filling_.of_slot.push_back({rows / at_once, row_span, at_once});
}

Index OperandBuffer::stored_at(const Index& row, const Index& col, const Index& copy) const {
  return pitch_ > 0 ? copy * (rows * pitch_) + row * pitch_ + col
                    : copy * shape.count() + shape.at(row, col);
}

Index OperandBuffer::at(const Index& own, const Index& depth) const {
  return has_depth_along_rows ? stored_at(own, depth, Index(current))
                              : stored_at(depth, own, Index(current));
}

detail::SharedMatrix OperandBuffer::matrix(const Index& first, int own, int depth) const {
  // Each of these is a whole number of chunks where it runs along the rows.
  const int step = has_depth_along_rows ? shape.chunk_cols() : rows;
  const Index of_group = Index(current) * shape.count() + first * step;
  const Index rest = has_depth_along_rows ? shape.start(own, depth) : shape.start(depth, own);
  return {{memory, (of_group + rest).operand()}, shape, has_depth_along_rows};
}

std::pair<Index, Condition> OperandBuffer::place(Spot spot, const Index& copy) const {
  const Layout& layout = *spot.layout;
  const Index row = layout.thread_offset(row_span) + layout.slot_offset(spot.slot, row_span);
  const Index col = layout.thread_offset(col_span) + layout.slot_offset(spot.slot, col_span);
  Condition writes = layout.is_first_holder(only(row_span) | only(col_span));
  if (layout.reaches(spot.slot, row_span, rows)) writes = both(writes, row < rows);
  if (layout.reaches(spot.slot, col_span, cols)) writes = both(writes, col < cols);
  return {stored_at(row, col, copy), writes};
}

std::vector<std::function<void()>> OperandBuffer::fill(Evaluator& evaluator,
                                                       const Index& copy) const {
  const Analysis& analysis = evaluator.analysis;
  const SpanSet set = analysis.spans(factor.node);
  const Id loop = analysis.program.spans[multiplication.depth()].loop;
  const bool has_state = analysis.has_state(factor.node) || (loop >= 0 && analysis.has_state(loop));
  const Layout& layout = has_state ? evaluator.arrangement.home(set) : filling_;
  const auto keeps = depth_mask(evaluator, multiplication, side, layout);
  const int width = std::gcd(layout.run(col_span).length, piece_bytes / size_of(type));
  std::vector<std::function<void()>> writes;
  for (const auto& run : runs_of(layout, set, col_span, width)) {
    const auto [index, is_own] = place(run.front(), copy);
    writes.emplace_back([condition = is_own.operand(),
                         store = vector_store(evaluator, factor.node, run, memory, index, keeps)] {
      branch_on(Condition(condition), store);
    });
  }
  return writes;
}

bool OperandBuffer::can_fetch(const Arrangement& arrangement) const {
  if (!arrangement.geometry.device.features().async_copies ||
      !is_zero_past_the_depth(arrangement.analysis, multiplication, side))
    return false;
  if (arrangement.unit_span(factor.node) == col_span)
    return size_of(type) >= 4 || arrangement.width(factor.node, filling_) > 1;
  // Copies must then take single elements, which pays only if they are further ahead than loads.
  return size_of(type) >= 4 && copies > 2;
}

std::vector<std::function<void()>> OperandBuffer::fetch(Evaluator& evaluator, const Index& copy,
                                                        const Condition& is_wanted) const {
  const Arrangement& arrangement = evaluator.arrangement;
  const int width =
      arrangement.unit_span(factor.node) == col_span ? arrangement.width(factor.node, filling_) : 1;
  std::vector<std::function<void()>> starts;
  for (const auto& run : runs_of(filling_, only(row_span) | only(col_span), col_span, width)) {
    const auto [index, is_own] = place(run.front(), copy);
    const Evaluator::Element element = evaluator.locate(factor.node, run.front());
    const detail::Place to{memory, index.operand()},
        from{arrangement.tensor_of(factor.node).memory, element.offset.operand()};
    const Operand valid = select(both(is_wanted, element.exists), Index(width), 0).operand();
    starts.emplace_back([=, condition = is_own.operand()] {
      branch_on(Condition(condition), [&] { detail::copy_async(to, from, width, Index(valid)); });
    });
  }
  return starts;
}

void publish_operands(const Evaluator& evaluator) {
  if (evaluator.arrangement.schedule.instruction == Instruction::wgmma) hardware::fence_async();
  evaluator.exchange.meet();
}

Pipeline::Pipeline(Evaluator& evaluator, int span, Stretch stretch,
                   std::vector<OperandBuffer*> buffers)
    : evaluator_(evaluator),
      span_(span),
      stretch_(std::move(stretch)),
      buffers_(std::move(buffers)) {
  for (const OperandBuffer* buffer : buffers_) fetches_ |= buffer->can_fetch(evaluator.arrangement);
  if (fetches_) {
    for (const Index stage : range(evaluator.arrangement.schedule.stages - 1)) {
      queue(true, stretch_.first + stage * stretch_.extent, stage);
      advance(1);
      hardware::commit_copies();
    }
  }
  // A loop with no step loads the axis's first. PoCL miscompiles a branch around these writes.
  queue(false, select(stretch_.first < stretch_.end, stretch_.first, 0), 0);
  for (const auto& write : std::exchange(writes_, {})) write();
}

void Pipeline::queue(bool asynchronously, const Index& start, const Index& copy) {
  const Evaluator::Scope scope(evaluator_);
  evaluator_.set_start(span_, start);
  // The steps after this one then find their part of each row in the cache.
  evaluator_.cache = Cache::prefetch;
  for (const OperandBuffer* buffer : buffers_) {
    if (buffer->can_fetch(evaluator_.arrangement) != asynchronously) continue;
    auto& list = asynchronously ? copies_ : writes_;
    for (auto& step : asynchronously ? buffer->fetch(evaluator_, copy, start < stretch_.end)
                                     : buffer->fill(evaluator_, copy))
      list.push_back(std::move(step));
  }
  evaluator_.cache = Cache::normal;
}

void Pipeline::take(const Index& stage) {
  if (fetches_) hardware::wait_for_copies(evaluator_.arrangement.schedule.stages - 2);
  publish_operands(evaluator_);
  for (OperandBuffer* buffer : buffers_) buffer->current = stage.operand();
}

void Pipeline::carry(const std::function<Operands()>& read) {
  take(0);
  for (const Operand& value : read()) carried.push_back(detail::declare_variable("next", value));
}

void Pipeline::begin_step() {
  const int stages = evaluator_.arrangement.schedule.stages;
  const Index start = evaluator_.start(span_), stage = within(stage_, 0, stages - 1);
  if (carried.empty()) take(stage);
  for (OperandBuffer* buffer : buffers_) buffer->current = stage.operand();
  queue(true, start + (stages - 1) * stretch_.extent, select(stage == 0, stages - 1, stage - 1));
  // The last step loads its own operands again, which spares the loop a branch.
  const Index next = start + stretch_.extent, following = select(stage == stages - 1, 0, stage + 1);
  queue(false, select(next < stretch_.end, next, start), following);
  evaluator_.set_start(span_, start);
  stage_ = cast<std::int32_t>(following);
}

void Pipeline::advance(int one_in) {
  const auto end = copies_.begin() + ceil_div(std::ssize(copies_), one_in);
  std::for_each(copies_.begin(), end, [](const auto& copy) { copy(); });
  copies_.erase(copies_.begin(), end);
}

void Pipeline::turn() {
  complete();
  take(within(stage_, 0, evaluator_.arrangement.schedule.stages - 1));
}

void Pipeline::end_step() {
  if (carried.empty()) complete();
}

void Pipeline::complete() {
  advance(1);
  if (fetches_) hardware::commit_copies();
  for (const auto& write : std::exchange(writes_, {})) write();
}

void Pipeline::finish() {
  if (fetches_) hardware::wait_for_copies(0);
  evaluator_.exchange.meet();
}

}  // namespace hone::tiling
