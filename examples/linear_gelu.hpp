#pragma once
#include <hone/tiles.hpp>

namespace example {
using namespace hone::tiles;

inline const auto linear_gelu =
    kernel("linear_gelu", {{"y", "m", "n"}, {"x", "m", "k"}, {"w", "n", "k"}, {"bias", "n"}},
           [](Output<bf16> y, Input<bf16> x, Input<bf16> w, Input<bf16> bias) {
             for_each_tile(y, {tuned("tile_m"), tuned("tile_n")}, [&](Span m, Span n) {
               TileVar<float> sum(0, m, n);
               for (const Span k : steps(x.axis("k"), tuned("tile_k")))
                 sum += dot(x(m, k), w(n, k), k);
               y(m, n) = cast<bf16>(gelu_tanh(sum + cast<float>(bias(n))));
             });
           });

}  // namespace example
