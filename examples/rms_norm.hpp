#pragma once
#include <hone/tiles.hpp>

namespace example {
using namespace hone::tiles;

/// Adds x to the residual stream, and gives the normalised sum.
inline const auto rms_norm =
    kernel("rms_norm",
           {{"y", "rows", "cols"},
            {"residual", "rows", "cols"},
            {"x", "rows", "cols"},
            {"w", "cols"},
            {"eps", 1e-5}},
           [](Output<bf16> y, InputOutput<bf16> residual, Input<bf16> x, Input<bf16> w,
              Scalar<float> eps) {
             for_each_tile(y, {tuned("tile_rows"), whole}, [&](Span i, Span j) {
               const Tile<float> h = cast<float>(x(i, j)) + cast<float>(residual(i, j));
               residual(i, j) = cast<bf16>(h);
               y(i, j) = cast<bf16>(h * rsqrt(mean_over(h * h, j) + eps) * cast<float>(w(j)));
             });
           });

}  // namespace example
