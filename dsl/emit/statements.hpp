#pragma once

#include "dsl/emit/expressions.hpp"
#include "dsl/emit/names.hpp"

namespace hone::detail {

/// The kernel's body as indented lines. Regions and arguments must have their names already.
std::string write_body(const Ir& ir, const Usage& usage, Dialect& dialect, Expressions& expressions,
                       Names& names);

}  // namespace hone::detail
