#pragma once

#include "hone/dsl/dynamic_space.hpp"

namespace hone::detail {

/// Some point that meets every constraint. Throws UsageError, naming the constraints at fault, if
/// there is none or a long search finds none.
Point first_valid_point(const DynamicSpace& space);

}  // namespace hone::detail
