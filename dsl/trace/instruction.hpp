#pragma once

// What the recorders of hone/detail/hardware.def share.

#include "dsl/trace/trace.hpp"
#include "hone/hardware/shared.hpp"

namespace hone::detail {

/// Adds the node, with these operands.
Operand record_instruction(Node node, const std::vector<Operand>& operands);

/// The address of an element. Throws unless it is in that storage.
Operand address_in(Storage storage, Place place, int aligned = 1);

inline Operand as_i32(const Index& value) { return record_cast(value.operand(), Type::i32); }

/// Throws, naming `what`, unless the number is a multiple of `step` from `least` to `most`.
void check_number(std::string_view what, std::int64_t number, int least, int most, int step,
                  Location where);

}  // namespace hone::detail
