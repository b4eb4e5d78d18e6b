#pragma once

#include "hone/dsl/dynamic_space.hpp"

namespace hone::tiling {

/// What the user should know of a problem with this space. Most often it is empty.
std::string warning_of(const DynamicSpace& space);

}  // namespace hone::tiling
