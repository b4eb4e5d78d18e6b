#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>

#include "dsl/ir/passes.hpp"

namespace hone::detail {
namespace {

class Numbering {
 public:
  explicit Numbering(Ir& ir) : ir_(ir), replacement_(ir.nodes.size()) {
    std::iota(replacement_.begin(), replacement_.end(), 0);
    for (Id id = 0; id < static_cast<Id>(ir.nodes.size()); ++id) {
      if (is_floating(ir[id].op)) intern_floating(id);
    }
  }

  void rewrite_scope(Body& body) {
    const std::size_t outer = scoped_.size();
    Body result;
    rewrite(body, result);
    body = std::move(result);
    for (; scoped_.size() > outer; scoped_.pop_back()) known_.erase(scoped_.back());
    ++epoch_;
  }

 private:
  using Key = std::tuple<Op, Type, int, int, int, Cache, std::uint64_t, std::vector<Id>>;

  /// Reads are equal only with no statement between them, since any statement may be a write.
  [[nodiscard]] Key key(const Node& node) const {
    return {node.op,
            node.type,
            node.detail,
            node.width,
            node.region,
            node.cache,
            reads(node.op, state::variables | state::memory) ? epoch_ : node.bits,
            node.operands};
  }

  void intern_floating(Id id) {
    replacement_[id] = known_.try_emplace(key(ir_[id]), id).first->second;
  }

  void make_constant(Id id, std::uint64_t bits) {
    ir_[id] = Node{.type = ir_[id].type, .bits = bits, .where = ir_[id].where};
    intern_floating(id);
  }

  void replace(Id id, Id by) {
    replacement_[id] = by;
    if (ir_[by].name.empty() && !is_floating(ir_[by].op)) ir_[by].name = ir_[id].name;
  }

  [[nodiscard]] bool equals(Id id, std::uint64_t bits) const {
    return ir_[id].op == Op::constant && ir_[id].bits == bits;
  }

  /// The operand that an integer or boolean operation gives back unchanged, or -1.
  [[nodiscard]] Id identity(const Node& node) const {
    if (node.operands.size() < 2) return -1;
    const Id a = node.operands[0];
    const Id b = node.operands[1];
    if (node.op == Op::select) {
      if (equals(a, 1) || b == node.operands[2]) return b;
      return equals(a, 0) ? node.operands[2] : -1;
    }
    if (is_real(node.type)) return -1;
    const auto other_than = [&](std::uint64_t bits) {
      return equals(a, bits) ? b : equals(b, bits) ? a : -1;
    };
    switch (node.op) {
      case Op::add:
      case Op::bit_or:
      case Op::bit_xor: return other_than(0);
      case Op::sub:
      case Op::shl:
      case Op::shr: return equals(b, 0) ? a : -1;
      case Op::div: return equals(b, 1) ? a : -1;
      case Op::mul:
      case Op::logical_and: return equals(a, 0) ? a : equals(b, 0) ? b : other_than(1);
      case Op::logical_or: return equals(a, 1) ? a : equals(b, 1) ? b : other_than(0);
      default: return -1;
    }
  }

  [[nodiscard]] bool is_zero(const Node& node) const {
    if (node.op == Op::thread_id) return ir_.block[node.detail] == 1;
    if (node.op != Op::rem && node.op != Op::div) return false;
    return node.op == Op::rem ? equals(node.operands[1], 1) : spans_the_block(node);
  }

  /// Whether the node divides a thread's id by at least the size of the block.
  [[nodiscard]] bool spans_the_block(const Node& node) const {
    const Node& a = ir_[node.operands[0]];
    const Node& b = ir_[node.operands[1]];
    return a.op == Op::thread_id && b.op == Op::constant &&
           static_cast<std::int64_t>(b.bits) >= ir_.block[a.detail];
  }

  /// The value of a node whose operands are constants, if it is the same on every device.
  [[nodiscard]] std::optional<Word> fold(const Node& node) const {
    const auto folds = operation(node.op).folds;
    const auto is_constant = [&](Id id) { return ir_[id].op == Op::constant; };
    if (folds == nullptr || !std::ranges::all_of(node.operands, is_constant)) return std::nullopt;
    const Node &first = ir_[node.operands.front()], &last = ir_[node.operands.back()];
    const Types types{first.type, node.type};
    if (!folds(types, last.bits)) return std::nullopt;
    return evaluate(node.op, types, first.bits, last.bits);
  }

  void rewrite_value(Id id, Body& result) {
    Node& node = ir_[id];
    if (node.op == Op::load && node.operands.size() == 2 && equals(node.operands[1], 1)) {
      node.operands.pop_back();
    }
    if (const auto bits = fold(node)) return make_constant(id, *bits);
    if (is_zero(node)) return make_constant(id, 0);
    if (node.op == Op::rem && spans_the_block(node)) return replace(id, node.operands[0]);
    if (const Id same = identity(node); same >= 0) return replace(id, same);
    const auto [entry, is_new] = known_.try_emplace(key(node), id);
    if (!is_new) return replace(id, entry->second);
    scoped_.push_back(entry);
    result.push_back(id);
  }

  [[nodiscard]] bool never_runs(const Node& loop) const {
    for (const Id operand : loop.operands) {
      if (ir_[operand].op != Op::constant) return false;
    }
    const auto value = [&](int i) { return static_cast<std::int64_t>(ir_[loop.operands[i]].bits); };
    return value(2) > 0 ? value(0) >= value(1) : value(0) <= value(1);
  }

  void rewrite(const Body& body, Body& result) {
    for (const Id id : body) {
      Node& node = ir_[id];
      for (Id& operand : node.operands) operand = replacement_[operand];
      if (!is_statement(node.op)) {
        rewrite_value(id, result);
      } else if (node.op == Op::branch && ir_[node.operands[0]].op == Op::constant) {
        rewrite(equals(node.operands[0], 0) ? node.otherwise : node.body, result);
      } else if (node.op != Op::counted_loop || !never_runs(node)) {
        ++epoch_;
        rewrite_scope(node.body);
        rewrite_scope(node.otherwise);
        result.push_back(id);
      }
    }
  }

  Ir& ir_;
  std::vector<Id> replacement_;
  std::map<Key, Id> known_;
  std::vector<std::map<Key, Id>::iterator> scoped_;
  std::uint64_t epoch_ = 0;
};

}  // namespace

void number_values(Ir& ir) { Numbering(ir).rewrite_scope(ir.body); }

}  // namespace hone::detail
