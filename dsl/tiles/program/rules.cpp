// The rules without which a program's result would depend on how it is tiled.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/tiles/program/analysis.hpp"
#include "support/text.hpp"

namespace hone::tiling {

std::string Analysis::describe(SpanSet set) const {
  if (set == 0) return "no span";
  return detail::join(
      members(set), [&](int span) { return "'" + program.name_of(span) + "'"; }, " x ");
}

SpanSet Analysis::singled_out(Id store, SpanSet reached) const {
  SpanSet set = 0;
  for (const auto& [condition, holds] : conditions_of(store)) {
    for (std::vector<Id> parts{condition}; holds && !parts.empty();) {
      const Node& part = program[parts.back()];
      parts.pop_back();
      if (part.op == Op::logical_and)
        parts.insert(parts.end(), part.operands.begin(), part.operands.end());
      for (int side = 0; part.op == Op::eq && side < 2; ++side) {
        const Node& own = program[part.operands[side]];
        if (own.op == Op::coordinate && covers(reached, depends(part.operands[1 - side])))
          set |= only(own.detail);
      }
    }
  }
  return set;
}

void Analysis::check_store(Id id, SpanSet conditions, SpanSet loops) const {
  const Node& node = program[id];
  const std::string& name = program.tensors[node.region].name;
  SpanSet reached = 0, dealt = 0;
  for (const Subscript& subscript : subscripts(id)) reached |= depends(subscript.node);
  for (const int span : launch.spans)
    dealt |= program.spans[span].kind == SpanInfo::Kind::dealt ? only(span) : 0;
  // Each part of a whole span stores its own pieces, and the first part the rest.
  for (const SpanInfo& span : program.spans) {
    if (span.kind == SpanInfo::Kind::whole && span.shared_out_by >= 0)
      dealt &= ~only(span.shared_out_by);
  }
  SpanSet own = spans(node.operands[0]) | (conditions & ~each_);
  for (const int span : members(loops)) own |= bound_spans(span);
  if (!covers(reached, own)) {
    fail(node.where, fmt::format("what is stored varies along {}, which the subscripts of '{}' do "
                                 "not; reduce it first",
                                 describe(own & ~reached), name));
  }
  if (const SpanSet missed = dealt & ~reached & ~singled_out(id, reached); missed != 0) {
    fail(node.where,
         fmt::format("the subscripts of '{}' leave out {}, so several blocks would write "
                     "each element",
                     name, describe(missed)));
  }
  if (!covers(reached, loops)) {
    fail(node.where,
         fmt::format("the subscripts of '{}' leave out {}, so each step would overwrite "
                     "the last; keep a TileVar, and store it after the loop",
                     name, describe(loops & ~reached)));
  }
}

void Analysis::check_along(Id id) const {
  const Node& node = program[id];
  for (const Id operand : node.operands) {
    if (has(spans(operand), node.detail)) continue;
    fail(node.where, fmt::format("this {} runs along {}, but its operand has {}",
                                 node.op == Op::dot ? "dot" : "reduction",
                                 describe(only(node.detail)), describe(spans(operand))));
  }
}

void Analysis::check_kept(Id assignment) const {
  const Node& node = program[assignment];
  const Id loop = parent(assignment), variable = node.operands[0];
  if (program[loop].op != Op::each_step || is_inside(variable, loop)) return;
  bool is_read = false, follows_the_step = false;
  detail::walk(program.ir, program[loop].body, [&](Id id) {
    is_read |= program[id].op == Op::read && program[id].operands[0] == variable;
  });
  for_cone(node.operands[1],
           [&](Id id) { follows_the_step |= has(depends(id), program[loop].detail); });
  if (follows_the_step && !is_read)
    fail(node.where,
         "each step overwrites this variable, so only the last would count; did you mean +=?");
}

void Analysis::check(const Body& body, SpanSet conditions, SpanSet loops) const {
  for (const Id id : body) {
    const Node& node = program[id];
    if (node.op == Op::set_element) check_store(id, conditions, loops);
    if (node.op == Op::reduce || node.op == Op::dot) check_along(id);
    if (node.op == Op::counted_loop && spans(id) != 0) {
      fail(node.where,
           fmt::format("the bounds of this range() vary along {}; walk an axis with steps()",
                       describe(spans(id))));
    }
    if (node.op == Op::declare || node.op == Op::assign) {
      const SpanSet held = spans(node.op == Op::declare ? id : node.operands[0]);
      const SpanSet given =
          spans(node.operands.back()) | (node.op == Op::assign ? conditions & ~each_ : 0);
      if (!covers(held, given)) {
        fail(node.where,
             fmt::format("this variable has {}, but what it is given varies along {} too; "
                         "reduce that first",
                         describe(held), describe(given & ~held)));
      }
    }
    if (node.op == Op::assign) check_kept(id);
    const SpanSet inner_conditions = conditions | (node.op == Op::branch ? depends(id) : 0);
    const SpanSet inner_loops = loops | (node.op == Op::each_step ? only(node.detail) : 0);
    check(node.body, inner_conditions, inner_loops);
    check(node.otherwise, inner_conditions, inner_loops);
  }
}

/// A tile is read and written by many threads, and its neighbours by other blocks.
void Analysis::check_order() const {
  const auto repeats_around = [&](Id load, Id store) {
    for (Id around = parent(store); around != launch.node; around = parent(around)) {
      if (program[around].op == Op::counted_loop && is_inside(load, around)) return true;
    }
    return false;
  };
  const auto is_alike = [&](const Subscript& a, const Subscript& b) { return a.node == b.node; };
  for (const Id store : stores) {
    const int written = program[store].region;
    const int line = program[store].where.line;
    for (const Id load : loads) {
      const std::string& name = program.tensors[program[load].region].name;
      if (!is_same_memory(program[load].region, written)) continue;
      if (!std::ranges::equal(subscripts(load), subscripts(store), is_alike)) {
        fail(program[load].where,
             fmt::format("'{}' is read here at other subscripts than it is written at in line {}, "
                         "so blocks would race; write to another tensor",
                         name, line));
      }
      if (precedes(store, load) || repeats_around(load, store)) {
        fail(program[load].where,
             fmt::format("'{}' is read here after line {} has written it; keep the tile "
                         "that was stored, or read it in a later for_each_tile",
                         name, line));
      }
    }
  }
}

void Analysis::check_in_place() const {
  for (const Id earlier : program.ir.body) {
    if (earlier == launch.node) return;
    detail::walk(program.ir, program[earlier].body, [&](Id store) {
      const int written = program[store].region;
      for (const Id load : loads) {
        const int read = program[load].region;
        if (program[store].op != Op::set_element ||
            std::ranges::count(program.in_place, std::array{written, read}) == 0)
          continue;
        fail(program[load].where,
             fmt::format("'{}' is read here, but in place line {} has overwritten it through '{}'",
                         program.tensors[read].name, program[store].where.line,
                         program.tensors[written].name));
      }
    });
  }
}

}  // namespace hone::tiling
