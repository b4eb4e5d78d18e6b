#pragma once

// Whole workloads, with their spaces, from a function of one element: those beyond `map` and
// `reduce`, and how they compose. docs/patterns.md is their manual.

#include "hone/patterns/fuse.hpp"
#include "hone/patterns/histogram.hpp"
#include "hone/patterns/multi_map.hpp"
#include "hone/patterns/scan.hpp"
#include "hone/patterns/select.hpp"
#include "hone/tiles.hpp"

namespace hone::patterns {

/// A tile kernel for `y(j, i) = function(x(i, j))`, of a lambda that takes one Value. It is
/// launched with y (cols, rows) and x (rows, cols), which may have any strides.
template <class Function>
auto transpose(std::string_view name, Function function, Location where = Location::current()) {
  return [&]<class Result, class Parameter>(std::function<Result(Parameter)> element) {
    using namespace tiles;
    const auto body = [element](Output<detail::element_t<Result>> y,
                                Input<detail::element_t<std::remove_cvref_t<Parameter>>> x) {
      for_each_tile(x, {tuned("tile_rows"), tuned("tile_cols")},
                    [&](Span i, Span j) { y(j, i) = element(x(i, j)); });
    };
    return kernel(name, {{"y", "cols", "rows"}, {"x", "rows", "cols"}}, body, where);
  }(std::function(std::move(function)));
}

}  // namespace hone::patterns
