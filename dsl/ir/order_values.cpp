#include <algorithm>

#include "dsl/ir/passes.hpp"

namespace hone::detail {
namespace {

/// Numbers values after their operands, starting from each statement in turn. It keeps its own
/// stack because an unrolled sum is a chain as long as the kernel.
std::vector<int> ranks(const Ir& ir) {
  std::vector<int> rank(ir.nodes.size(), -1);
  int next = 0;
  std::vector<std::pair<Id, std::size_t>> stack;
  walk(ir, ir.body, [&](Id statement) {
    if (!is_statement(ir[statement].op)) return;
    stack.emplace_back(statement, 0);
    while (!stack.empty()) {
      auto& [id, visited] = stack.back();
      if (visited == ir[id].operands.size()) {
        rank[id] = next++;
        stack.pop_back();
      } else if (const Id operand = ir[id].operands[visited++]; rank[operand] < 0) {
        stack.emplace_back(operand, 0);
      }
    }
  });
  return rank;
}

void sort_runs(Ir& ir, Body& body, const std::vector<int>& rank) {
  for (auto run = body.begin(); run != body.end();) {
    const auto end = std::find_if(run, body.end(), [&](Id id) { return is_statement(ir[id].op); });
    std::sort(run, end, [&](Id a, Id b) { return rank[a] < rank[b]; });
    if (end == body.end()) break;
    sort_runs(ir, ir[*end].body, rank);
    sort_runs(ir, ir[*end].otherwise, rank);
    run = end + 1;
  }
}

}  // namespace

void order_values(Ir& ir) { sort_runs(ir, ir.body, ranks(ir)); }

}  // namespace hone::detail
