#pragma once

#include <optional>
#include <string>

#include "hone/detail/parallel_for.hpp"

namespace hone::detail {

/// The number of cores that this process may run on.
int allowed_cores();

/// The cores' worth of time that its control groups give it, if they set a limit. `root` stands
/// for "/".
std::optional<int> core_quota(const std::string& root = "/");

/// The number of cores that it can keep busy: the less of those two.
int core_count();

}  // namespace hone::detail
