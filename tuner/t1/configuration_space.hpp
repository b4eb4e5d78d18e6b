#pragma once

#include "hone/dsl/dynamic_space.hpp"
#include "tuner/t1/section.hpp"

namespace hone::t1 {

/// Its default is valid. A condition that cannot be evaluated throws UsageError when it is tested.
DynamicSpace read_space(const Section& configuration_space, const Scope& constants);

/// The parameters that have `"Macro": false`.
std::vector<std::string> read_without_macro(const Section& configuration_space);

/// The constants, with the parameters as variables.
Scope config_scope(const DynamicSpace& space, Scope constants);
/// For what must be the same for every config: a parameter stands for its one value, or in `min`
/// and `max` for all of them.
Scope problem_scope(const DynamicSpace& space, Scope constants);

}  // namespace hone::t1
