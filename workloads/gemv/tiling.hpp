#pragma once

#include <algorithm>

#include "hone/gemv.hpp"

namespace hone::detail {

/// How a config cuts a problem into blocks. The grid is `tiles` by `parts`.
struct GemvTiling {
  GemvTiling(const GemvProblem& p, const GemvConfig& c, int compute_units)
      : outputs(p.transpose ? p.cols : p.rows),
        terms(p.transpose ? p.rows : p.cols),
        block_outputs(c.chunk * (p.transpose ? c.lanes * c.vector : c.rows_per_block)),
        step_terms(c.unroll * (p.transpose ? c.rows_per_block : c.lanes * c.vector)),
        tiles(ceil_div(outputs, block_outputs)) {
    const std::int64_t wanted = c.split * compute_units / std::max<std::int64_t>(tiles, 1);
    parts = std::max<std::int64_t>(std::min(wanted, ceil_div(terms, step_terms)), 1);
  }

  /// The length of y, and that of x.
  std::int64_t outputs, terms;
  /// The outputs of one block, and the terms of each that it adds in one step.
  int block_outputs, step_terms;
  std::int64_t tiles;
  /// The blocks that share a tile's sums.
  std::int64_t parts = 1;
};

}  // namespace hone::detail
