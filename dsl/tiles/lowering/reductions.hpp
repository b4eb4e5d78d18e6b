#pragma once

#include "dsl/tiles/lowering/course.hpp"

namespace hone::tiling {

/// Computes and keeps reductions that are alike, in one pass and with one exchange. A dot that is
/// no product is the sum of its operands' products.
void reduce(Evaluator& evaluator, const std::vector<Id>& together);

}  // namespace hone::tiling
