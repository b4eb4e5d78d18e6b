#pragma once
#include <hone/tiles.hpp>

namespace example {
using namespace hone::tiles;

/// C = AB for floats.
inline const auto sgemm =
    kernel("sgemm", {{"c", "m", "n"}, {"a", "m", "k"}, {"b", "k", "n"}},
           [](Output<float> c, Input<float> a, Input<float> b) {
             for_each_tile(c, {tuned("tile_m"), tuned("tile_n")}, [&](Span m, Span n) {
               TileVar<float> sum(0, m, n);
               for (const Span k : steps(a.axis("k"), tuned("tile_k")))
                 sum += dot(a(m, k), b(k, n), k);
               c(m, n) = sum;
             });
           })
        .summary("the product of two float matrices")
        .default_problem({{"m", 4096}, {"n", 4096}, {"k", 4096}});

}  // namespace example
