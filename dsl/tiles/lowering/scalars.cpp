#include "dsl/tiles/lowering/scalars.hpp"

#include <cmath>

#include "dsl/ir/size_parts.hpp"
#include "dsl/trace/trace.hpp"

namespace hone::tiling {

using detail::Trace;

Operand constant(Type type, std::uint64_t bits) { return detail::record_constant(type, bits, {}); }

Type type_in_kernel(Operand value) { return Trace::current({}).type(value); }

Operand combine(Op op, Operand a, Operand b) {
  return detail::record(op, type_in_kernel(a), {a, b});
}

Operand identity_of(Op op, Type type) {
  if (op == Op::add) return constant(type, 0);
  const double far = op == Op::min ? HUGE_VAL : -HUGE_VAL;
  if (type == Type::f64) return constant(type, detail::to_bits(far));
  if (type == Type::f32) return constant(type, detail::to_bits(float(far)));
  const std::uint64_t greatest =
      ~std::uint64_t{0} >> unsigned(64 - 8 * size_of(type) + (detail::is_signed(type) ? 1 : 0));
  return constant(type, op == Op::min ? greatest : detail::is_signed(type) ? ~greatest : 0);
}

Operand choose(const Condition& condition, Operand a, Operand b) {
  return detail::record(Op::select, type_in_kernel(a), {condition.operand(), a, b});
}

Condition both(const Condition& a, const Condition& b) {
  return Condition(combine(Op::logical_and, a.operand(), b.operand()));
}

Index within(const Index& value, const Index& least, const Index& most) {
  return Index(
      detail::record(Op::assume, Type::index, {value.operand(), least.operand(), most.operand()}));
}

Value<std::uint32_t> join_pair(Operand low, Operand high) {
  const auto bits = [](Operand half) {
    return cast<std::uint32_t>(
        Value<std::uint16_t>(detail::record(Op::bit_cast, Type::u16, {half})));
  };
  return bits(low) | bits(high) << 16;
}

namespace {

Spelling rounding_of_pairs(Type type) {
  const std::string name(to_string(type));
  const std::string ptx =
      "asm(\"cvt.rn." + name + R"(x2.f32 %0, %2, %1;" : "=r"(out0) : "f"(in0), "f"(in1));)";
  return {"round_to_" + name, ptx, ptx, 80};
}

}  // namespace

Value<std::uint32_t> round_pair(Operand low, Operand high, Type type) {
  const Operands word =
      detail::record_intrinsic(rounding_of_pairs(type), {Type::u32}, {low, high}, {});
  if (!word.empty()) return Value<std::uint32_t>(word.front());
  return join_pair(detail::record_cast(low, type), detail::record_cast(high, type));
}

Operand convert(Operand value, Type type) {
  if (type != Type::bf16 || type_in_kernel(value) != Type::f32 ||
      !detail::has_spelling(rounding_of_pairs(type), {}))
    return detail::record_cast(value, type);
  return bit_cast<bf16>(cast<std::uint16_t>(round_pair(value, constant(Type::f32, 0), type)))
      .operand();
}

const std::vector<Id>& arguments_of(const Program& program, Id id) {
  return program[program[id].op == Op::extract ? program[id].operands[0] : id].operands;
}

Operand replay(const Plan& plan, const Program& program, Id id, Operands arguments,
               bool may_be_dead) {
  const Node& node = program[id];
  switch (node.op) {
    case Op::constant: return constant(node.type, node.bits);
    case Op::argument: {
      const detail::NumberArgument& own = program.ir.arguments[node.detail];
      if (own.slot >= 0) return detail::record_scalar(plan.handle(own.slot), {});
      if (own.formula < 0) return detail::record_argument(own.name, own.type, own.bits, {});
      return detail::record_size(own.name,
                                 detail::SizeParts::known(Trace::current({}).plan.formulas,
                                                          own.formula, std::int64_t(own.bits)),
                                 {});
    }
    case Op::cast: return convert(arguments[0], node.type);
    case Op::extract: {
      const detail::IntrinsicUse& use = program.ir.intrinsics[program[node.operands[0]].detail];
      return detail::record_call(Op::intrinsic, use.spelling, use.results, arguments)[node.detail];
    }
    case Op::assume:
      if (may_be_dead) return arguments[0];
      break;
    case Op::div:
    case Op::rem:
      // A load past an edge gives zero, and a processor traps on that.
      if (may_be_dead && detail::is_integer(node.type) &&
          program[node.operands[1]].op != Op::constant) {
        const Condition is_zero(
            detail::record(Op::eq, Type::boolean, {arguments[1], constant(node.type, 0)}));
        arguments[1] = choose(is_zero, constant(node.type, 1), arguments[1]);
      }
      break;
    default: break;
  }
  return detail::record_all(node.op, node.type, arguments, node.detail);
}

void attribute_to(Location where) { Trace::current(where).attributed_to = where; }

void branch_on(const Condition& condition, const std::function<void()>& body,
               const std::function<void()>& otherwise) {
  const Operand branch = detail::open_branch(condition.operand());
  body();
  Trace::current({}).close();
  if (!otherwise) return;
  detail::open_otherwise(branch);
  otherwise();
  Trace::current({}).close();
}

}  // namespace hone::tiling
