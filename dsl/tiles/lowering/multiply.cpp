#include "dsl/tiles/lowering/multiply.hpp"

#include "dsl/ir/fragments.hpp"
#include "hone/dsl/threads.hpp"
#include "hone/hardware/matrices.hpp"

namespace hone::tiling {
namespace {

using detail::product_depth;
using detail::Words32;

/// With `fma`, a deeper step is a loop.
constexpr int most_unrolled = 32;

class Multiplier {
 public:
  Multiplier(Evaluator& evaluator, const ReadyProduct& product)
      : evaluator_(evaluator),
        geometry_(evaluator.arrangement.geometry),
        product_(product),
        own_(product.a.multiplication),
        layout_(evaluator.arrangement.home(evaluator.analysis.spans(own_.product->node))),
        depth_(geometry_.covers[own_.depth()]),
        part_rows_(geometry_.covers[own_.rows()] / geometry_.down),
        part_cols_(geometry_.covers[own_.cols()] / geometry_.schedule.across),
        by_lanes_(geometry_.schedule.instruction == Instruction::fma) {}

  /// With `fma` or `mma`. What each slice of the depth takes is read ahead of the slice before it.
  void by_slices() const {
    Pipeline* pipeline = product_.pipeline;
    if (by_lanes_ && depth_ > most_unrolled) {
      if (pipeline != nullptr) pipeline->advance(1);
      for (const Index k : range(depth_, Unroll{8}).named("depth")) add_terms(read_terms(k));
      return;
    }
    const auto held = held_words(16);
    const bool turns = pipeline != nullptr && !pipeline->carried.empty();
    const int slice = by_lanes_ ? 1 : product_depth, slices = depth_ / slice;
    Operands now;
    for (std::size_t i = 0; turns && i < pipeline->carried.size(); ++i)
      now.push_back(detail::read_variable(pipeline->carried[i]));
    if (!turns) now = read_slice(0, held);
    for (int i = 1; i <= slices; ++i) {
      // So the wait for the next step's operands has this step's last slice to hide behind.
      if (turns && i == slices) pipeline->turn();
      Operands next = turns || i < slices ? read_slice(i % slices * slice, held) : Operands{};
      // Each turn from reads to copies costs the hardware three idle reads, so there are few.
      if (pipeline != nullptr) pipeline->advance(by_lanes_ ? 1 : std::max(slices - i, 1));
      by_lanes_ ? add_terms(now) : add_matrices(now);
      now = std::move(next);
    }
    for (std::size_t i = 0; i < now.size(); ++i)
      detail::assign_variable(pipeline->carried[i], now[i]);
  }

  [[nodiscard]] Operands first_slice() const {
    return by_lanes_ && depth_ > most_unrolled ? Operands{} : read_slice(0, {});
  }

  void by_groups() const {
    const Index& group = product_.group;
    const Index top = group / geometry_.schedule.across * part_rows_,
                left = group % geometry_.schedule.across * part_cols_;
    const auto held = product_.held != nullptr ? *product_.held : held_words(group_rows);
    hardware::begin_products();
    for (int k = 0; k < depth_; k += product_depth) {
      for (int row = 0; row < part_rows_; row += group_rows) {
        const detail::Place sums{product_.sums, Index(row / group_rows * part_cols_ / 2).operand()};
        const std::optional a =
            held.empty() ? std::optional(product_.a.matrix(top, row, k)) : std::nullopt;
        detail::multiply_async(product_.a.type, sums, part_cols_, a ? &*a : nullptr,
                               a ? Words32{} : held.at({row, k}), product_.b.matrix(left, 0, k),
                               k == 0 ? product_.adds : Condition(true));
      }
    }
    hardware::commit_products();
  }

  /// None unless A is held. They lie as 16 columns of another product's sums do.
  [[nodiscard]] HeldWords held_words(int rows_at_once) const {
    HeldWords words;
    if (product_.a.feed != Feed::held) return words;
    const Id node = product_.a.factor.node;
    const Layout& layout = evaluator_.arrangement.home(evaluator_.analysis.spans(node));
    const auto keeps = depth_mask(evaluator_, own_, 0, layout);
    for (int slot = 0; slot < layout.slots(); slot += 2) {
      const Spot low{&layout, slot}, high{&layout, slot + 1};
      const std::pair at(layout.slot_offset(slot, own_.rows()) / rows_at_once * rows_at_once,
                         layout.slot_offset(slot, own_.depth()) / product_depth * product_depth);
      words[at].push_back(evaluator_.pair(node, {low, high}, {keeps(low), keeps(high)}));
    }
    return words;
  }

 private:
  /// A's part comes first.
  [[nodiscard]] Operands read_slice(int k, const HeldWords& held) const {
    if (by_lanes_) return read_terms(k);
    const Index warp = thread_id() / detail::warp_threads;
    const Index top = warp / geometry_.schedule.across * part_rows_,
                left = warp % geometry_.schedule.across * part_cols_;
    Operands words;
    const auto append = [&](const Words32& more) {
      for (const auto& word : more) words.push_back(word.operand());
    };
    for (int row = 0; row < part_rows_; row += 16)
      append(held.empty() ? read_matrices(product_.a, top + row, k, 4) : held.at({row, k}));
    for (int col = 0; col < part_cols_; col += 16)
      append(read_matrices(product_.b, left + col, k, col + 8 < part_cols_ ? 4 : 2));
    return words;
  }

  void add_matrices(const Operands& words) const {
    const int down = part_rows_ / 16, across = part_cols_ / 8;
    const auto part = [&](int first, int count) {
      return Words32(words.begin() + first, words.begin() + first + count);
    };
    for (int row = 0; row < down; ++row) {
      for (int j = 0; j < across; ++j) {
        // Back and forth, so that each product shares an operand with the last.
        const int col = row % 2 == 0 ? j : across - 1 - j;
        detail::multiply(product_.a.type,
                         {product_.sums, Index(4 * (row * across + col)).operand()},
                         part(4 * row, 4), part(4 * down + 2 * col, 2));
      }
    }
  }

  /// The thread's column of A, and then its row of B.
  [[nodiscard]] Operands read_terms(const Index& k) const {
    Operands terms;
    for (const OperandBuffer* buffer : {&product_.a, &product_.b}) {
      const int span = buffer->factor.own_span, width = layout_.run(span).length;
      for (const auto& run : runs_of(layout_, only(span), span, width)) {
        const Index own = layout_.thread_offset(span) + layout_.slot_offset(run.front().slot, span);
        for (const Operand& value : detail::record_load(
                 buffer->memory, buffer->at(own, k).operand(), width, Cache::normal, nullptr))
          terms.push_back(detail::record_cast(value, evaluator_.program[own_.product->node].type));
      }
    }
    return terms;
  }

  void add_terms(const Operands& terms) const {
    const int down = part_rows_ / lanes_down, across = part_cols_ / lanes_across;
    for (int row = 0; row < down; ++row) {
      for (int j = 0; j < across; ++j) {
        const int col = row % 2 == 0 ? j : across - 1 - j;
        const Operand at = Index(row * across + col).operand();
        const Operand sum =
            detail::record_load(product_.sums, at, 1, Cache::normal, nullptr).front();
        const Operand next =
            detail::record(Op::fma, type_in_kernel(sum), {terms[row], terms[down + col], sum});
        detail::record_store(product_.sums, at, {&next, 1}, Cache::normal);
      }
    }
  }

  /// A's four matrices go down its rows first, and B's along the depth first.
  static Words32 read_matrices(const OperandBuffer& buffer, const Index& first, int k, int count) {
    const Index line = thread_id() % 8, low = thread_id() / 8 % 2 * 8;
    const Index high = count == 4 ? thread_id() / 16 % 2 * 8 : Index(0);
    const Index own = first + (buffer.side == 0 ? low : high),
                depth = (buffer.side == 0 ? high : low) + k;
    const Index at =
        buffer.has_depth_along_rows ? buffer.at(own + line, depth) : buffer.at(own, depth + line);
    return detail::load_matrices({buffer.memory, at.operand()}, count,
                                 !buffer.has_depth_along_rows);
  }

  Evaluator& evaluator_;
  const Geometry& geometry_;
  const ReadyProduct& product_;
  const Multiplication& own_;
  const Layout& layout_;
  int depth_, part_rows_, part_cols_;
  bool by_lanes_;
};

}  // namespace

void multiply(Evaluator& evaluator, const ReadyProduct& product) {
  const Multiplier multiplier(evaluator, product);
  evaluator.arrangement.schedule.instruction == Instruction::wgmma ? multiplier.by_groups()
                                                                   : multiplier.by_slices();
}

HeldWords held_words(Evaluator& evaluator, const OperandBuffer& a, const OperandBuffer& b) {
  return Multiplier(evaluator, {a, b}).held_words(group_rows);
}

Operands first_slice(Evaluator& evaluator, const OperandBuffer& a, const OperandBuffer& b) {
  return Multiplier(evaluator, {a, b}).first_slice();
}

}  // namespace hone::tiling
