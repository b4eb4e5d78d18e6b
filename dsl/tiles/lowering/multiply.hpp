#pragma once

// One product, by each of the three instructions. Its operands are ready.

#include "dsl/tiles/lowering/operands.hpp"
#include "hone/hardware/matrices.hpp"

namespace hone::tiling {

/// An A that stays in registers: by their first row and depth, the words of each instruction.
using HeldWords = std::map<std::pair<int, int>, detail::Words32>;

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
  /// For `wgmma`, if they are from an earlier step.
  const HeldWords* held = nullptr;
};

/// With `wgmma` the product is committed, and still in flight.
void multiply(Evaluator& evaluator, const ReadyProduct& product);

/// As `wgmma` takes them.
HeldWords held_words(Evaluator& evaluator, const OperandBuffer& a, const OperandBuffer& b);

/// What `fma` or `mma` reads of the current copies for its first instructions. Empty if the product
/// cannot take that from the step before.
Operands first_slice(Evaluator& evaluator, const OperandBuffer& a, const OperandBuffer& b);

}  // namespace hone::tiling
