// Records branches, loops and jumps, and enforces the rules of scope.

#include <algorithm>

#include "dsl/trace/trace.hpp"

namespace hone::detail {

int current_scope() {
  const Trace* trace = Trace::current_or_null();
  return trace != nullptr ? trace->scopes.back().id : -1;
}

void check_rebinding(Operand old_value, int home, Location where) {
  const Trace* trace = Trace::current_or_null();
  if (trace == nullptr || old_value.trace != trace->owner) return;
  if (home != trace->scopes.back().id && trace->is_open(home)) {
    fail(where,
         "a Value is rebound inside a device loop or branch, which would happen once while tracing "
         "and not on the device; make it a Var");
  }
}

bool inside_loop() {
  const Trace& trace = *Trace::current_or_null();
  return std::ranges::any_of(trace.scopes, [&](const Trace::Scope& scope) {
    return scope.owner >= 0 && is_loop(trace.ir[scope.owner].op);
  });
}

Operand open_branch(Operand condition) {
  const Operand branch = record(Op::branch, Type::boolean, {condition});
  Trace::current(condition.where).open(branch.node);
  return branch;
}

void open_otherwise(Operand branch) {
  Trace& trace = Trace::current(branch.where);
  if (branch.trace != trace.owner || trace.body().empty() || trace.body().back() != branch.node) {
    fail(branch.where, "otherwise() must directly follow its when()");
  }
  trace.open(branch.node, true);
}

void close_branch(Location where) {
  Trace& trace = Trace::current(where);
  if (std::ranges::none_of(trace.body(), [&](Id id) { return is_statement(trace.ir[id].op); })) {
    fail(where,
         "this branch records nothing; a host return only ends the lambda, so to end the thread "
         "call exit_thread()");
  }
  trace.close();
}

Operand open_counted_loop(Operand begin, Operand end, Operand step, int unroll) {
  Trace& trace = Trace::current(begin.where);
  const Node& stride = trace.ir[trace.use(step)];
  if (stride.op == Op::constant && stride.bits == 0) fail(begin.where, "a loop's step cannot be 0");
  if (unroll < 0) fail(begin.where, "an unroll factor cannot be negative");
  const Operand loop = record(Op::counted_loop, Type::index, {begin, end, step}, unroll);
  trace.open(loop.node);
  return loop;
}

void open_endless_loop(Location where) {
  Trace& trace = Trace::current(where);
  trace.open(trace.add({.op = Op::endless_loop, .where = where}).node);
}

void close_loop() { Trace::current({}).close(); }

void abandon_loop(Location where) noexcept {
  Trace* trace = Trace::current_or_null();
  if (trace != nullptr && !trace->abandoned_loop) trace->abandoned_loop = where;
}

void record_statement(Op op, Location where) {
  Trace& trace = Trace::current(where);
  if ((op == Op::break_loop || op == Op::continue_loop) && !inside_loop()) {
    fail(where, "break_loop() and continue_loop() need a device loop around them");
  }
  trace.add({.op = op, .where = where});
}

}  // namespace hone::detail
