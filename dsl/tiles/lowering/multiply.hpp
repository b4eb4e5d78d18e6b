#pragma once

// One product, by each of the three instructions. Its operands are ready.

#include "dsl/tiles/lowering/operands.hpp"

namespace hone::tiling {

struct ReadyProduct {
  const OperandBuffer &a, &b;
  /// An Array with an element for each slot of the product's layout.
  detail::MemoryHandle sums;
  /// If not, the sums are overwritten. Only `wgmma` can do that.
  Condition adds;
  /// With `wgmma`, the thread's warpgroup.
  Index group;
  /// That of the loop around it, or null.
  Pipeline* pipeline = nullptr;
};

/// With `wgmma` the product is committed, and still in flight.
void multiply(Evaluator& evaluator, const ReadyProduct& product);

/// What `fma` or `mma` reads of the current copies for its first instructions. Empty if the product
/// cannot take that from the step before.
Operands first_slice(Evaluator& evaluator, const OperandBuffer& a, const OperandBuffer& b);

}  // namespace hone::tiling
