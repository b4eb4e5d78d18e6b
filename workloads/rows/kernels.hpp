#pragma once

#include <cmath>
#include <numbers>

#include "hone/rows.hpp"

namespace hone::detail {

/// exp(x - top). The difference comes first, since it is exact where both are large.
inline Value<float> weight_of(const Value<float>& x, const Value<float>& top) {
  return tiles::fast_exp2((x - top) * std::numbers::log2e_v<float>);
}

template <class T>
void softmax_of_rows(tiles::Output<T> y, tiles::Input<T> x) {
  using namespace tiles;
  for_each_tile(y, {tuned("tile_rows"), whole}, [&](Span i, Span j) {
    const Tile<float> value = cast<float>(x(i, j)), weight = weight_of(value, max_over(value, j));
    y(i, j) = cast<T>(weight * (1.F / sum_over(weight, j)));
  });
}

template <class T>
void rms_norm_of_rows(tiles::Output<T> y, tiles::Input<T> x, tiles::Input<T> weight,
                      Scalar<float> eps) {
  using namespace tiles;
  for_each_tile(y, {tuned("tile_rows"), whole}, [&](Span i, Span j) {
    const Tile<float> value = cast<float>(x(i, j)), mean = mean_over(value * value, j);
    Tile<float> factor = rsqrt(mean + eps);
    if constexpr (!std::same_as<T, f16>) {
      // Where the squares overflow, those of smaller values serve.
      constexpr float shrink = 0x1p-96F;
      const Tile<float> small = value * shrink;
      factor = select(mean == INFINITY, rsqrt(mean_over(small * small, j)) * shrink, factor);
    }
    y(i, j) = cast<T>(value * factor * cast<float>(weight(j)));
  });
}

template <class T>
void cross_entropy_of_rows(tiles::Output<float> loss, tiles::Input<T> x,
                           tiles::Input<std::int64_t> target) {
  using namespace tiles;
  for_each_tile(x, {tuned("tile_rows"), whole}, [&](Span i, Span j) {
    const Tile<float> value = cast<float>(x(i, j)), top = max_over(value, j);
    const Tile<std::int64_t> wanted = target(i);
    const Value<std::int64_t> cols = cast<std::int64_t>(size(x.axis("cols")));
    const Tile<float> picked = cast<float>(x(i, cast<index_t>(wanted)));
    const Tile<float> own = (top - picked) + log(sum_over(weight_of(value, top), j));
    loss(i) = select(wanted < 0, 0.F, select(wanted < cols, own, NAN));
  });
}

}  // namespace hone::detail
