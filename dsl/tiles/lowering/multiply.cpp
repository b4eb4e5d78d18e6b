#include "dsl/tiles/lowering/multiply.hpp"

#include "dsl/ir/fragments.hpp"
#include "hone/dsl/threads.hpp"
#include "hone/hardware/matrices.hpp"

namespace hone::tiling {
namespace {

using detail::product_depth;
using detail::Words32;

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
        part_cols_(geometry_.covers[own_.cols()] / geometry_.schedule.across) {}

  void by_lanes() const {
    constexpr int most_unrolled = 32;
    const Type type = evaluator_.program[own_.product->node].type;
    if (product_.pipeline != nullptr) product_.pipeline->advance(1);
    for (const Index k : range(depth_, Unroll{std::min(depth_, most_unrolled)}).named("depth")) {
      const auto a = read_elements(product_.a, k, type), b = read_elements(product_.b, k, type);
      for (const auto& [row, from_a] : a) {
        for (const auto& [col, from_b] : b) {
          const Operand at = Index(row + col).operand();
          const Operand sum =
              detail::record_load(product_.sums, at, 1, Cache::normal, nullptr).front();
          const Operand next = detail::record(Op::fma, type, {from_a, from_b, sum});
          detail::record_store(product_.sums, at, {&next, 1}, Cache::normal);
        }
      }
    }
  }

  void by_warps() const {
    const Index warp = thread_id() / detail::warp_threads;
    const Index top = warp / geometry_.schedule.across * part_rows_,
                left = warp % geometry_.schedule.across * part_cols_;
    const auto held = held_words(16);
    for (int k = 0; k < depth_; k += product_depth) {
      std::vector<Words32> a, b;
      for (int row = 0; row < part_rows_; row += 16)
        a.push_back(held.empty() ? read_matrices(product_.a, top + row, k, 4) : held.at({row, k}));
      for (int col = 0; col < part_cols_; col += 16) {
        const Words32 words =
            read_matrices(product_.b, left + col, k, col + 8 < part_cols_ ? 4 : 2);
        for (auto word = words.begin(); word != words.end(); word += 2)
          b.emplace_back(word, word + 2);
      }
      if (product_.pipeline != nullptr) product_.pipeline->advance((depth_ - k) / product_depth);
      for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t j = 0; j < b.size(); ++j) {
          // Back and forth, so that each product shares an operand with the last.
          const std::size_t col = i % 2 == 0 ? j : b.size() - 1 - j;
          detail::multiply(product_.a.type,
                           {product_.sums, Index(4 * (i * b.size() + col)).operand()}, a[i],
                           b[col]);
        }
      }
    }
  }

  void by_groups() const {
    const Index& group = product_.group;
    const Index top = group / geometry_.schedule.across * part_rows_,
                left = group % geometry_.schedule.across * part_cols_;
    const auto held = held_words(group_rows);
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

 private:
  using Position = std::pair<int, int>;

  /// By the slot along the operand's own span.
  [[nodiscard]] std::map<int, Operand> read_elements(const OperandBuffer& buffer, const Index& k,
                                                     Type type) const {
    const int span = buffer.factor.own_span, width = layout_.run(span).length;
    std::map<int, Operand> elements;
    for (const auto& run : runs_of(layout_, only(span), span, width)) {
      const Index own = layout_.thread_offset(span) + layout_.slot_offset(run.front().slot, span);
      const Operands values = detail::record_load(buffer.memory, buffer.at(own, k).operand(), width,
                                                  Cache::normal, nullptr);
      for (int i = 0; i < width; ++i) elements[run[i].slot] = detail::record_cast(values[i], type);
    }
    return elements;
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

  /// If A is held: by its first row and depth, the words of each instruction. They lie as 16
  /// columns of another product's sums do.
  [[nodiscard]] std::map<Position, Words32> held_words(int rows_at_once) const {
    std::map<Position, Words32> words;
    if (product_.a.feed != Feed::held) return words;
    const Id node = product_.a.factor.node;
    const Layout& layout = evaluator_.arrangement.home(evaluator_.analysis.spans(node));
    const auto keeps = depth_mask(evaluator_, own_, 0, layout);
    for (int slot = 0; slot < layout.slots(); slot += 2) {
      const Spot low{&layout, slot}, high{&layout, slot + 1};
      const Position at(layout.slot_offset(slot, own_.rows()) / rows_at_once * rows_at_once,
                        layout.slot_offset(slot, own_.depth()) / product_depth * product_depth);
      words[at].push_back(evaluator_.pair(node, {low, high}, {keeps(low), keeps(high)}));
    }
    return words;
  }

  Evaluator& evaluator_;
  const Geometry& geometry_;
  const ReadyProduct& product_;
  const Multiplication& own_;
  const Layout& layout_;
  int depth_, part_rows_, part_cols_;
};

}  // namespace

void multiply(Evaluator& evaluator, const ReadyProduct& product) {
  const Multiplier multiplier(evaluator, product);
  switch (evaluator.arrangement.schedule.instruction) {
    case Instruction::fma: return multiplier.by_lanes();
    case Instruction::mma: return multiplier.by_warps();
    case Instruction::wgmma: return multiplier.by_groups();
  }
}

}  // namespace hone::tiling
