#pragma once
#include <hone/tiles.hpp>

namespace example {
using namespace hone::tiles;

/// A step of the heat equation: a 7-point stencil, with zeros outside the grid.
inline const auto heat = kernel(
    "heat", {{"next", "nz", "ny", "nx"}, {"u", "nz", "ny", "nx"}, {"rate", 0.125}},
    [](Output<double> next, Input<double> u, Scalar<double> rate) {
      for_each_tile(u, {tuned("tile_z"), tuned("tile_y"), tuned("tile_x")},
                    [&](Span z, Span y, Span x) {
                      const Tile<double> around = u(z - 1, y, x) + u(z + 1, y, x) + u(z, y - 1, x) +
                                                  u(z, y + 1, x) + u(z, y, x - 1) + u(z, y, x + 1);
                      next(z, y, x) = u(z, y, x) + rate * (around - 6.0 * u(z, y, x));
                    });
    });

}  // namespace example
