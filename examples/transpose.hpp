#pragma once
#include <hone/tiles.hpp>

namespace example {
using namespace hone::tiles;

inline const auto transpose = kernel("transpose", {{"y", "cols", "rows"}, {"x", "rows", "cols"}},
                                     [](Output<float> y, Input<float> x) {
                                       for_each_tile(x, {tuned("tile_rows"), tuned("tile_cols")},
                                                     [&](Span i, Span j) { y(j, i) = x(i, j); });
                                     });

}  // namespace example
