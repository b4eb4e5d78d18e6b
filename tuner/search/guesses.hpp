#pragma once

// Where valid points are too rare to draw or to walk to, they tend to lie in a corner of the space,
// on its diagonal, or beside one that is known.

#include "tuner/search/walk.hpp"

namespace hone::detail {

/// The default, and points along the diagonal from the first values to the last.
std::vector<Point> landmarks(const DynamicSpace& space);

/// Changes up to four of the route's parameters. The point need not be valid afterwards.
void nudge(const DynamicSpace& space, const Route& route, Random& random, Point& point);

/// Whether the point meets the route's constraints.
bool meets(const DynamicSpace& space, const Route& route, const Point& point);

}  // namespace hone::detail
