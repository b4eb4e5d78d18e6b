// Records constants, arguments, pure operations and variables.

#include <fmt/format.h>

#include <algorithm>

#include "dsl/hardware/backends.hpp"
#include "dsl/ir/size_parts.hpp"
#include "dsl/trace/trace.hpp"
#include "hone/dsl/math.hpp"

namespace hone::detail {
namespace {

Value<float> widen(const Value<bf16>& value) {
  return bit_cast<float>(cast<std::uint32_t>(bit_cast<std::uint16_t>(value)) << 16);
}

Value<bf16> round_to_bf16(const Value<float>& value) {
  const auto bits = bit_cast<std::uint32_t>(value);
  const auto rounded = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
  const auto is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
  return bit_cast<bf16>(cast<std::uint16_t>(select(is_nan, 0x7FFF, rounded)));
}

Operand add_argument(const NumberArgument& argument, Location where) {
  Trace& trace = Trace::current(where);
  auto& arguments = trace.ir.arguments;
  auto found = std::ranges::find_if(arguments, [&](const NumberArgument& other) {
    return other.name == argument.name && other.type == argument.type &&
           other.slot == argument.slot && other.bits == argument.bits &&
           other.formula == argument.formula;
  });
  if (found == arguments.end()) found = arguments.insert(found, argument);
  return trace.add({.op = Op::argument,
                    .type = argument.type,
                    .detail = static_cast<int>(found - arguments.begin()),
                    .where = where});
}

}  // namespace

Operand record_constant(Type type, std::uint64_t bits, Location where) {
  return Trace::current(where).add({.type = type, .bits = bits, .where = where});
}

Operand record_integer(Type type, std::uint64_t bits, bool negative, Location where) {
  const bool reads_negative = is_signed(type) && static_cast<std::int64_t>(bits) < 0;
  if (wrap(type, bits) != bits || negative != reads_negative) {
    const auto text = negative ? std::to_string(std::int64_t(bits)) : std::to_string(bits);
    fail(where, fmt::format("the constant {} does not fit in {}", text, to_string(type)));
  }
  return record_constant(type, bits, where);
}

Operand record(Op op, Type type, std::initializer_list<Operand> operands, int detail) {
  const Operand* given = operands.begin();
  if (op == Op::fma && is_integer(type)) {
    return record(Op::add, type, {record(Op::mul, type, {given[0], given[1]}), given[2]});
  }
  return record_all(op, type, operands, detail);
}

Operand record_all(Op op, Type type, std::span<const Operand> operands, int detail) {
  const Location where = operands.front().where;
  Trace& trace = Trace::current(where);
  Node node{.op = op, .type = type, .detail = detail, .where = where};
  for (const Operand& operand : operands) node.operands.push_back(trace.use(operand));
  return trace.add(std::move(node));
}

Operand record_leaf(Op op, int dimension, Location where) {
  if (dimension < 0 || dimension > 2) {
    fail(where, fmt::format("a dimension is 0, 1 or 2, not {}", dimension));
  }
  return Trace::current(where).add(
      {.op = op, .type = Type::index, .detail = dimension, .where = where});
}

Operand record_cast(Operand value, Type type) {
  const Type from = Trace::current(value.where).type(value);
  if (from == type) return value;

  if ((is_storage(from) || is_storage(type)) && from != Type::f32 && type != Type::f32) {
    return record_cast(record_cast(value, Type::f32), type);
  }
  // The lowering of a tile program may have an instruction for it.
  if (Trace::current(value.where).tiles != nullptr) return record(Op::cast, type, {value});
  const Attribution attribution(value.where);
  if (from == Type::bf16) return widen(Value<bf16>(value)).operand();
  if (type == Type::bf16) return round_to_bf16(Value<float>(value)).operand();
  return record(Op::cast, type, {value});
}

Operand record_argument(std::string_view name, Type type, std::uint64_t bits, Location where) {
  return add_argument({std::string(name), type, -1, bits}, where);
}

Operand record_size(std::string_view name, Size size, Location where) {
  return add_argument(
      {std::string(name), Type::index, -1, to_bits(for_now(size)), formula_of(size)}, where);
}

Operand record_baked(Type type, std::uint64_t bits, Location where) {
  Trace::current(where).plan.baked = true;
  return record_constant(type, bits, where);
}

Operand record_scalar(MemoryHandle slot, Location where) {
  const Trace& trace = Trace::current(where);
  if (slot.owner != trace.plan_owner) fail(where, "this scalar belongs to another plan");
  const Slot& scalar = trace.plan.slots[slot.index];
  return add_argument({scalar.name, scalar.type, slot.index, 0}, where);
}

void give_name(Operand value, std::string_view name) {
  Trace& trace = Trace::current(value.where);
  Node& node = trace.ir[trace.use(value)];
  if (node.name.empty() && !is_floating(node.op)) node.name = name;
}

Operand declare_variable(std::string_view name, Operand initial) {
  const Operand variable =
      record(Op::declare, Trace::current(initial.where).type(initial), {initial});
  give_name(variable, name);
  return variable;
}

Operand read_variable(Operand variable) {
  return record(Op::read, Trace::current(variable.where).type(variable), {variable});
}

void assign_variable(Operand variable, Operand value) {
  variable.where = value.where;
  record(Op::assign, Trace::current(value.where).type(value), {variable, value});
}

bool has_spelling(const Spelling& spelling, Location where) {
  const Trace& trace = Trace::current(where);
  return !trace.options.portable && !body_of(spelling, traits_of(trace.device.backend)).empty() &&
         trace.device.architecture >= spelling.least_architecture;
}

std::vector<Operand> record_intrinsic(const Spelling& spelling, std::initializer_list<Type> results,
                                      std::initializer_list<Operand> operands, Location where) {
  if (!has_spelling(spelling, where)) return {};
  return record_call(Op::intrinsic, spelling, results, operands);
}

std::vector<Operand> record_call(Op op, const Spelling& spelling, std::span<const Type> results,
                                 std::span<const Operand> operands) {
  Trace& trace = Trace::current(operands.front().where);
  auto& intrinsics = trace.ir.intrinsics;
  auto found = std::ranges::find_if(intrinsics, [&](const IntrinsicUse& use) {
    return use.spelling.name == spelling.name && std::ranges::equal(use.results, results) &&
           std::ranges::all_of(backends, [&](const BackendTraits& traits) {
             return body_of(use.spelling, traits) == body_of(spelling, traits);
           });
  });
  if (found == intrinsics.end())
    found = intrinsics.insert(found, {spelling, {results.begin(), results.end()}});

  const Operand call =
      record_all(op, Type::boolean, operands, static_cast<int>(found - intrinsics.begin()));
  std::vector<Operand> values;
  for (const Type type : results) {
    values.push_back(record(Op::extract, type, {call}, static_cast<int>(values.size())));
  }
  return values;
}

}  // namespace hone::detail
