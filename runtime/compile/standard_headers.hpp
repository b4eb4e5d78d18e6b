#pragma once

// The C and C++ headers that nvcc takes from the host's compiler, and NVRTC lacks.

#include <string>
#include <vector>

namespace hone::detail {

struct StandardHeader {
  std::string name, text;
};

/// What device code can use of each.
const std::vector<StandardHeader>& standard_headers();

}  // namespace hone::detail
