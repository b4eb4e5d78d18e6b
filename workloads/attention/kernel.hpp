#pragma once

#include <numbers>

#include "hone/attention.hpp"
#include "hone/sizes.hpp"

namespace hone::detail {

template <class T>
void attend(const AttentionVariant& variant, tiles::Output<T> out, tiles::Input<T> query,
            tiles::Input<T> key, tiles::Input<T> value, Scalar<float> scale) {
  using namespace tiles;
  const Axis heads = query.axis("heads"), queries = query.axis("queries");
  const Axis kv_heads = key.axis("kv_heads"), keys = key.axis("keys");
  // With few queries, the heads that share their keys share a tile, so that those are read once.
  const Size sharing = host_size(heads) / host_size(kv_heads);
  const bool is_packed = sharing > 1 && host_size(queries) < 64;
  const Axes covered{query.axis("batch"), is_packed ? kv_heads : heads,
                     is_packed ? axis("rows", sharing * host_size(queries)) : queries};

  for_each_tile(covered, {each, each, tuned("tile_queries")}, [&](Span b, Span h, Span row) {
    const Span d = whole(query.axis("dim"));
    const Index group = size(heads) / size(kv_heads);
    const Index head = is_packed ? h * group + row % group : index(h);
    const Index kv_head = is_packed ? index(h) : h / group;
    const Index i = is_packed ? row / group : index(row);
    const Index position = i + (size(keys) - size(queries));
    const Index first = variant.first_key ? variant.first_key(position) : Index(0);
    const Index end = variant.end_key ? variant.end_key(position) : size(keys);
    // An exponent is one multiply-add, unless a changed score may be huge, as that of a mask is.
    constexpr float log2e = std::numbers::log2e_v<float>;
    const Value<float> early = variant.score ? Value<float>(1.F) : scale * log2e;
    const float late = variant.score ? log2e : 1;

    TileVar<float> highest(-1e30F, row), total(0, row), sum(0, row, d);
    for (const Span j : steps(keys, tuned("tile_keys"), first, end)) {
      const Tile<float> product = dot(query(b, head, i, d), key(b, kv_head, j, d), d);
      const Tile<float> score =
          variant.score ? variant.score(product * scale, {b, head, position, j}) : product;
      const Tile<float> top = max(highest, max_over(score, j) * early);
      const Tile<float> weight = fast_exp2(fma(score, early, -top) * late);
      const Tile<float> shrink = fast_exp2((highest - top) * late);
      total = total * shrink + sum_over(weight, j);
      sum = sum * shrink + dot(cast<T>(weight), value(b, kv_head, j, d), j);
      highest = top;
    }
    out(b, head, i, d) = cast<T>(sum * select(total == 0.F, 0.F, 1.F / total));
  });
}

}  // namespace hone::detail
