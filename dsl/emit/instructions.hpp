#pragma once

#include "dsl/emit/expressions.hpp"

namespace hone::detail {

/// The calls that carry out an operation of hone/detail/hardware.def, whose helpers this defines.
/// One that has a result is a single call.
std::vector<std::string> ptx_instruction(Dialect& dialect, const Ir& ir, const Node& node,
                                         Expressions& values);

}  // namespace hone::detail
