#pragma once

#include "hone/tuner/search_space.hpp"

namespace hone::detail {

/// Up to `count` valid points near one that need not be valid, the nearest first: itself, then
/// those that differ from it in one parameter, then a sample of the rest. The same on every call.
std::vector<Point> nearest_points(const SearchSpace& space, const Point& origin, std::size_t count);

/// Makes the nearest valid point the default, if that breaks a required constraint.
void make_default_valid(DynamicSpace& space);

}  // namespace hone::detail
