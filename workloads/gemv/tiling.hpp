#pragma once

#include <algorithm>

#include "hone/gemv.hpp"
#include "hone/sizes.hpp"

namespace hone::detail {

/// A problem in plain numbers, for its space, or in Sizes, for its plan.
template <class Count>
struct GemvSizes {
  explicit GemvSizes(const GemvProblem& p)
      : rows(p.rows), cols(p.cols), stride(p.stride), transpose(p.transpose) {}
  explicit GemvSizes(const Symbolic<GemvProblem>& p)
      : rows(p[&GemvProblem::rows]),
        cols(p[&GemvProblem::cols]),
        stride(p[&GemvProblem::stride]),
        transpose(p[&GemvProblem::transpose]) {}

  Count rows, cols, stride;
  bool transpose;
};

/// How a config cuts a problem into blocks. The grid is `tiles` by `parts`.
template <class Count>
struct GemvTiling {
  GemvTiling(const GemvSizes<Count>& p, const GemvConfig& c, int compute_units)
      : block_outputs(c.chunk * (p.transpose ? c.lanes * c.vector : c.rows_per_block)),
        step_terms(c.unroll * (p.transpose ? c.rows_per_block : c.lanes * c.vector)),
        tiles(ceil_div(p.transpose ? p.cols : p.rows, block_outputs)) {
    if (c.split == 0) return;
    using std::max, std::min;
    const Count one = 1, wanted = c.split * compute_units / max(tiles, one);
    parts = max(min(wanted, ceil_div(p.transpose ? p.rows : p.cols, step_terms)), one);
  }

  /// The outputs of one block, and the terms of each that it adds in one step.
  int block_outputs, step_terms;
  Count tiles;
  /// The blocks that share a tile's sums.
  Count parts = 1;
};

}  // namespace hone::detail
