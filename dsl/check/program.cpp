#include "dsl/check/program.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "dsl/ir/fragments.hpp"

namespace hone::checker {
namespace {

/// The nodes in program order, and for each position the values that nothing needs after it.
class Lifetimes {
 public:
  explicit Lifetimes(const Ir& ir) : ir_(ir), born_(ir.nodes.size()), last_(ir.nodes.size()) {
    detail::walk(ir, ir.body, [&](Id id) {
      born_[id] = static_cast<int>(order.size());
      order.push_back(id);
    });
    for (const Id id : order) last_[id] = born_[id];
    visit(ir.body);
    dying.resize(order.size());
    for (const Id id : order) dying[last_[id]].push_back(id);
  }

  std::vector<Id> order;
  std::vector<std::vector<Id>> dying;

 private:
  [[nodiscard]] int end_of(Id id) const {
    const Body& inner = ir_[id].otherwise.empty() ? ir_[id].body : ir_[id].otherwise;
    return inner.empty() ? born_[id] : end_of(inner.back());
  }

  void visit(const Body& body) {
    for (const Id id : body) {
      const bool loops = is_loop(ir_[id].op);
      if (loops) loops_.emplace_back(born_[id], last_[id] = end_of(id));
      for (const Id operand : ir_[id].operands) {
        // What a loop takes from outside, its next round needs again.
        const auto outermost =
            std::ranges::find_if(loops_, [&](auto loop) { return loop.first > born_[operand]; });
        last_[operand] =
            std::max(last_[operand], outermost != loops_.end() ? outermost->second : born_[id]);
      }
      visit(ir_[id].body);
      visit(ir_[id].otherwise);
      if (loops) loops_.pop_back();
    }
  }

  const Ir& ir_;
  std::vector<int> born_, last_;
  std::vector<std::pair<int, int>> loops_;
};

/// The registers that a node's result takes.
int registers_of(const Node& node) {
  if (gives_vector(node.op)) return node.width;
  return operation(node.op).gives == detail::Operation::Gives::nothing ? 0 : 1;
}

bool runs_by_warps(const Ir& ir) {
  bool found = ir.cluster > 1;
  detail::walk(ir, ir.body, [&](Id id) { found |= operation(ir[id].op).needs != nullptr; });
  return found;
}

}  // namespace

Program::Program(const Ir& kernel)
    : ir(kernel),
      usage(kernel),
      threads(kernel.block[0] * kernel.block[1] * kernel.block[2]),
      by_warps(runs_by_warps(kernel)),
      lanes(by_warps ? detail::warp_threads : threads),
      block_span(((threads - 1) / detail::warpgroup_threads + 1) * detail::warpgroup_threads),
      places_(kernel.nodes.size()) {
  for (int i = 0; i < std::ssize(ir.regions); ++i) {
    if (usage.regions[i].used && ir.regions[i].slot >= 0) buffers.push_back(i);
  }
  std::ranges::sort(buffers, {}, [&](int i) { return ir.regions[i].slot; });
  for (int i = 0; i < std::ssize(ir.arguments); ++i) {
    if (usage.arguments[i]) numbers.push_back(i);
  }
  std::ranges::sort(numbers, {}, [&](int i) {
    return std::tuple(static_cast<unsigned>(ir.arguments[i].slot), ir.arguments[i].name, i);
  });
  assign_registers();
}

/// Registers are reused, so that those of a long kernel stay in the host's cache.
void Program::assign_registers() {
  const Lane mask = by_warps ? detail::warp_threads - 1 : every_lane;
  const Lifetimes lifetimes(ir);
  std::map<int, std::vector<std::int64_t>> unused;
  const auto is_uniform = [&](Id id) { return places_[id].mask == 0; };
  for (std::size_t position = 0; position < lifetimes.order.size(); ++position) {
    const Id id = lifetimes.order[position];
    const Node& node = ir[id];
    for (const Id operand : node.operands) {
      if (!is_floating(ir[operand].op) || places_[operand].offset >= 0) continue;
      places_[operand].offset = words_++;
      floating.push_back(operand);
    }
    const bool uniform = node.op == Op::counted_loop
                             ? is_uniform(node.operands[0]) && is_uniform(node.operands[2])
                             : operation(node.op).reads == 0 && !is_statement(node.op) &&
                                   std::ranges::all_of(node.operands, is_uniform);
    const int count = registers_of(node);
    if (uniform) {
      places_[id].offset = words_++;
    } else if (auto& spare = unused[count]; !spare.empty()) {
      places_[id] = {spare.back(), mask};
      spare.pop_back();
    } else {
      places_[id] = {words_, mask};
      words_ += count * lanes;
    }
    for (const Id dead : lifetimes.dying[position]) {
      if (!is_uniform(dead)) unused[registers_of(ir[dead])].push_back(places_[dead].offset);
    }
  }
}

}  // namespace hone::checker
