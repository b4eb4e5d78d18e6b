#pragma once

#include <numbers>

#include "hone/attention.hpp"
#include "hone/sizes.hpp"

namespace hone::detail {

template <class T>
void attend(const AttentionVariant& variant, tiles::Output<T> out, tiles::Input<T> query,
            tiles::Input<T> key, tiles::Input<T> value, Scalar<float> scale) {
  using namespace tiles;
  const Axis heads = query.axis("heads"), kv_heads = key.axis("kv_heads"),
             queries = query.axis("queries"), keys = key.axis("keys");
  // With few queries, the heads that share their keys share a tile, so that those are read once.
  const Size sharing = host_size(heads) / host_size(kv_heads),
             all_rows = sharing * host_size(queries);
  const bool is_packed = sharing > 1 && host_size(queries) < 64;
  const Axes covered{query.axis("batch"), is_packed ? kv_heads : heads,
                     is_packed ? axis("rows", all_rows) : queries};

  for_each_tile(covered, {each, each, tuned("tile_queries")}, [&](Span b, Span h, Span row) {
    const Span d = whole(query.axis("dim"));
    const Index group = size(heads) / size(kv_heads);
    const Index head = is_packed ? h * group + row % group : index(h),
                shared = is_packed ? index(h) : h / group;
    const Index i = is_packed ? row / group : index(row),
                position = i + (size(keys) - size(queries));
    const Index first = variant.first_key ? variant.first_key(position) : Index(0),
                end = variant.end_key ? variant.end_key(position) : size(keys);
    // Without a change of the scores, the scale goes into the exponent's multiply-add.
    const Value<float> log2_scale =
        (variant.score ? Value<float>(1.F) : Value<float>(scale)) * std::numbers::log2e_v<float>;

    TileVar<float> highest(-1e30F, row), total(0, row), sum(0, row, d);
    for (const Span j : steps(keys, tuned("tile_keys"), first, end)) {
      const Tile<float> product = dot(query(b, head, i, d), key(b, shared, j, d), d);
      const Tile<float> score =
          variant.score ? variant.score(product * scale, {b, head, position, j}) : product;
      const Tile<float> top = max(highest, max_over(score, j) * log2_scale);
      const Tile<float> weight = fast_exp2(fma(score, log2_scale, -top)),
                        shrink = fast_exp2(highest - top);
      total = total * shrink + sum_over(weight, j);
      sum = sum * shrink + dot(cast<T>(weight), value(b, shared, j, d), j);
      highest = top;
    }
    out(b, head, i, d) = cast<T>(sum * select(total == 0.F, 0.F, 1.F / total));
  });
}

}  // namespace hone::detail
