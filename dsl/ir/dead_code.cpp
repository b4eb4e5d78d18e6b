#include "dsl/ir/passes.hpp"

namespace hone::detail {
namespace {

void keep_live(Ir& ir, Body& body, const std::vector<bool>& live) {
  std::erase_if(body, [&](Id id) { return !live[id]; });
  for (const Id id : body) {
    keep_live(ir, ir[id].body, live);
    keep_live(ir, ir[id].otherwise, live);
  }
}

}  // namespace

void drop_dead_code(Ir& ir) {
  // Besides its operands, a node needs the branch or loop around it, and a variable its writes.
  std::vector<std::vector<Id>> needs(ir.nodes.size());
  std::vector<Id> pending;
  walk(ir, ir.body, [&](Id id) {
    const Node& node = ir[id];
    for (const Id inner : node.body) needs[inner].push_back(id);
    for (const Id inner : node.otherwise) needs[inner].push_back(id);
    if (node.op == Op::assign) needs[node.operands[0]].push_back(id);
    if (writes(node.op, state::memory | state::order | state::flow)) pending.push_back(id);
  });

  std::vector<bool> live(ir.nodes.size());
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (live[id]) continue;
    live[id] = true;
    pending.insert(pending.end(), ir[id].operands.begin(), ir[id].operands.end());
    pending.insert(pending.end(), needs[id].begin(), needs[id].end());
  }
  keep_live(ir, ir.body, live);
}

}  // namespace hone::detail
