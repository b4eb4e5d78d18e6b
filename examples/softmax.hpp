#pragma once
#include <hone/tiles.hpp>
#include <numbers>

namespace example {
using namespace hone::tiles;

template <class T>
void softmax_of_rows(Output<T> y, Input<T> x) {
  for_each_tile(y, {tuned("tile_rows"), whole}, [&](Span i, Span j) {
    const Tile<float> value = cast<float>(x(i, j));
    const Tile<float> weight = exp2((value - max_over(value, j)) * std::numbers::log2e_v<float>);
    y(i, j) = cast<T>(weight * (1.F / sum_over(weight, j)));
  });
}

/// For float or f16. A row that is too long for a block's registers is read three times.
template <class T>
auto softmax() {
  return kernel("softmax", {{"y", "rows", "cols"}, {"x", "rows", "cols"}}, softmax_of_rows<T>)
      .summary("the softmax of each row of a matrix")
      .tag("type", std::string(to_string(hone::type_of<T>)))
      .default_problem({{"rows", 16384}, {"cols", 4096}});
}

}  // namespace example
