#include "dsl/ir/usage.hpp"

#include <algorithm>

namespace hone::detail {
namespace {

/// Keeps lines readable, and the recursion that prints them shallow.
constexpr int most_inlined_operations = 10;

/// Gives each node the number of its run: the values up to and including the next statement.
/// Nothing is written within a run, so a read can move to any use in its own.
void number_runs(const Ir& ir, const Body& body, int& next, std::vector<int>& run) {
  ++next;
  for (const Id id : body) {
    run[id] = next;
    if (!is_statement(ir[id].op)) continue;
    number_runs(ir, ir[id].body, next, run);
    number_runs(ir, ir[id].otherwise, next, run);
  }
  ++next;
}

}  // namespace

Usage::Usage(const Ir& ir)
    : uses(ir.nodes.size()),
      inlined(ir.nodes.size()),
      regions(ir.regions.size()),
      arguments(ir.arguments.size()) {
  std::vector<int> run(ir.nodes.size());
  int next_run = 0;
  number_runs(ir, ir.body, next_run, run);

  std::vector<bool> pinned(ir.nodes.size());
  walk(ir, ir.body, [&](Id id) {
    const Node& node = ir[id];
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      const Id operand = node.operands[i];
      ++uses[operand];
      // A loop would compute its end and step again in each round.
      if (run[operand] != run[id] || (node.op == Op::counted_loop && i > 0)) pinned[operand] = true;
      if (ir[operand].op == Op::argument) arguments[ir[operand].detail] = true;
      f64 |= ir[operand].type == Type::f64;
      if (ir[operand].op == Op::address && operation(node.op).takes.at(i) != 'r')
        regions[ir[operand].region].written = true;
    }
    f64 |= node.type == Type::f64;
    long_atomics |= node.op == Op::atomic && size_of(node.type) == 8;
    shuffles |= node.op == Op::shuffle;
    fences |= node.op == Op::fence;
    counts |= node.op == Op::atomic && static_cast<Atomic>(node.detail) == Atomic::count;
    if (node.region >= 0) {
      OfRegion& region = regions[node.region];
      region.used = true;
      region.written |= writes(node.op, state::memory);
      region.has_atomics |= node.op == Op::atomic;
      if (node.type != Type::index) {
        region.alignment = std::max(region.alignment, node.width * size_of(node.type));
      }
    }
  });

  std::vector<int> sizes(ir.nodes.size());
  walk(ir, ir.body, [&](Id id) {
    const Node& node = ir[id];
    if (is_statement(node.op) || !node.name.empty() || uses[id] == 0) return;
    if (node.operands.empty() || node.op == Op::extract || node.op == Op::address) {
      inlined[id] = true;
    } else if (node.op == Op::read) {
      inlined[id] = !pinned[id];
    } else if (uses[id] == 1 && !pinned[id] && node.width == 1 && node.op != Op::intrinsic) {
      int size = 1;
      for (const Id operand : node.operands) size += sizes[operand];
      inlined[id] = size <= most_inlined_operations;
      if (inlined[id]) sizes[id] = size;
    }
  });
}

bool Usage::loads_atomically(const Ir& ir, const Node& load) const {
  const Region& region = ir.regions[load.region];
  return load.cache == Cache::l2 && load.width == 1 && load.type == region.type &&
         region.storage == Storage::global && regions[load.region].has_atomics;
}

}  // namespace hone::detail
