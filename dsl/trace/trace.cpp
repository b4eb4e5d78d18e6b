#include "dsl/trace/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "hone/dsl/error.hpp"

namespace hone::detail {
namespace {

thread_local Trace* active = nullptr;

}  // namespace

void fail(Location where, std::string_view message) {
  if (active != nullptr) where = active->attributed_to.value_or(where);
  throw TraceError(fmt::format("{}:{}: {}", where.file, where.line, message));
}

std::uint32_t new_owner() {
  static std::atomic<std::uint32_t> next = 1;
  return next++;
}

Trace::Trace(const DeviceInfo& target, const TraceOptions& trace_options, PlanData& plan_data,
             std::uint32_t plan_id, Location where)
    : device(target), options(trace_options), plan(plan_data), plan_owner(plan_id) {
  if (active != nullptr) fail(where, "a kernel cannot launch another kernel");
  active = this;
}

Trace::~Trace() { active = nullptr; }

Trace* Trace::current_or_null() { return active; }

Trace& Trace::current(Location where) {
  if (active == nullptr) fail(where, "device values exist only inside the kernel of plan.launch()");
  if (active->abandoned_loop) {
    fail(*active->abandoned_loop,
         "a host break or return left this device loop; use when(..., [&] { break_loop(); })");
  }
  return *active;
}

Id Trace::use(const Operand& operand) const {
  if (operand.node < 0) fail(operand.where, "this Value was never given a value");
  if (operand.trace != owner) fail(operand.where, "this value belongs to another kernel");
  const Node& node = ir[operand.node];
  if (!is_floating(node.op) && !is_open(scope_of_[operand.node])) {
    fail(operand.where,
         fmt::format("a value from line {} is used outside the device loop or branch that made it; "
                     "declare a Var before that and assign to it",
                     node.where.line));
  }
  return operand.node;
}

Operand Trace::add(Node node) {
  if (ir.nodes.size() >= max_kernel_nodes) {
    fail(node.where, fmt::format("the kernel has more than {} operations; turn a host loop into a "
                                 "device loop with range()",
                                 max_kernel_nodes));
  }
  if (const auto needs = operation(node.op).needs;
      needs != nullptr && !(device.features().*needs)) {
    const Location at = attributed_to.value_or(node.where);
    throw DeviceError(fmt::format("{}:{}: {} with {} has no {}; ask plan.device().features() first",
                                  at.file, at.line, device.name, to_string(device.backend),
                                  operation(node.op).name));
  }
  const Id id = static_cast<Id>(ir.nodes.size());
  const Location where = node.where = attributed_to.value_or(node.where);
  if (!is_floating(node.op)) body().push_back(id);
  ir.nodes.push_back(std::move(node));
  scope_of_.push_back(scopes.back().id);
  return {owner, id, where};
}

void Trace::open(Id scope_owner, bool is_otherwise) {
  if (scopes.size() > max_nesting) {
    fail(ir[scope_owner].where,
         fmt::format("device loops and branches are nested more than {} deep", max_nesting));
  }
  scopes.push_back({next_scope_++, scope_owner, is_otherwise});
  // A loop's counter is visible inside it alone.
  if (is_loop(ir[scope_owner].op)) scope_of_[scope_owner] = scopes.back().id;
}

bool Trace::is_open(int scope) const {
  return std::ranges::find(scopes, scope, &Scope::id) != scopes.end();
}

Body& Trace::body() {
  const Scope& scope = scopes.back();
  if (scope.owner < 0) return ir.body;
  return scope.is_otherwise ? ir[scope.owner].otherwise : ir[scope.owner].body;
}

const DeviceInfo& traced_device(Location where) { return Trace::current(where).device; }

int traced_block(int dimension, Location where) {
  const auto& block = Trace::current(where).ir.block;
  return dimension < 0 ? block[0] * block[1] * block[2] : block.at(dimension);
}

Attribution::Attribution(Location where) : outermost_(!Trace::current(where).attributed_to) {
  if (outermost_) active->attributed_to = where;
}

Attribution::~Attribution() {
  if (outermost_) active->attributed_to.reset();
}

}  // namespace hone::detail
