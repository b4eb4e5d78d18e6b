#pragma once

// The scalar DSL without its C++ types, for recording in a kernel what a program does to an
// element.

#include "dsl/tiles/program/program.hpp"
#include "hone/dsl/plan.hpp"

namespace hone::tiling {

using Operands = std::vector<Operand>;
using Condition = Value<bool>;

Operand constant(Type type, std::uint64_t bits);
Type type_in_kernel(Operand value);
/// An operation whose result has the type of its operands.
Operand combine(Op op, Operand a, Operand b);
/// What leaves any value unchanged under a sum, a minimum or a maximum.
Operand identity_of(Op op, Type type);
Operand choose(const Condition& condition, Operand a, Operand b);
Condition both(const Condition& a, const Condition& b);
/// The value, with the promise that it lies between these two, both included.
Index within(const Index& value, const Index& least, const Index& most);

/// As `cast`, with the device's own instruction for bf16.
Operand convert(Operand value, Type type);
/// Two floats, rounded to f16 or bf16, in a word.
Value<std::uint32_t> round_pair(Operand low, Operand high, Type type);
Value<std::uint32_t> join_pair(Operand low, Operand high);

/// The nodes whose values `replay` takes.
const std::vector<Id>& arguments_of(const Program& program, Id id);
/// Records a node that depends on nothing but those. With `may_be_dead`, they may be anything.
Operand replay(const Plan& plan, const Program& program, Id id, Operands arguments,
               bool may_be_dead);

/// What is recorded from now on belongs to this line of the user's.
void attribute_to(Location where);

/// As `when`, for a body that may turn out to record nothing.
void branch_on(const Condition& condition, const std::function<void()>& body,
               const std::function<void()>& otherwise = {});

}  // namespace hone::tiling
