#pragma once

#include "dsl/ir/ir.hpp"

namespace hone::detail {

/// Folds constants, and gives equal values one node.
void number_values(Ir& ir);

/// Drops what no store, atomic, barrier or jump depends on.
void drop_dead_code(Ir& ir);

/// Sorts the values between two statements by their first use. Host compilers differ in the order
/// in which they evaluate operands, and this takes the difference out.
void order_values(Ir& ir);

/// Whether the kernel computes the same with 32-bit indices, for its grid and arguments. If so,
/// this marks the nodes that have to wrap. A number that follows from symbols may be anything from
/// 1 up to `slack` times what it is now.
bool narrow_indices(Ir& ir, int slack = 1);

/// Throws InternalError, with the user's line, if a node breaks the rules of its operation or uses
/// a value that is not in scope. The emitter and the checker rely on that.
void validate(const Ir& ir);

}  // namespace hone::detail
