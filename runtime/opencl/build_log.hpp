#pragma once

#include <string>

namespace hone::detail {

/// NVIDIA's OpenCL compiler ignores `#line` in its messages. This puts the places right.
std::string with_own_lines(std::string_view log, std::string_view program);

}  // namespace hone::detail
