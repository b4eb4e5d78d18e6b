#pragma once

// Workloads and arguments whose types are known only at run time, as another language has them.

#include "hone/dynamic/launcher.hpp"
#include "hone/dynamic/source_kernel.hpp"

namespace hone::dynamic {

/// For a package that holds an installed tree of its own: hone takes its worker and its tuned
/// configs from there, and from no other tree. Call it before anything else.
void set_home(const std::string& folder);

}  // namespace hone::dynamic
