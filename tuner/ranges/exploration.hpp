#pragma once

#include "tuner/ranges/visit.hpp"

namespace hone::detail {

/// Times configs on problems of the range until the budget or the time ends. The stored ranges give
/// the first configs. Returns those that are worth choosing from.
std::vector<int> explore_range(RangeWork& work, Catalog& catalog);

}  // namespace hone::detail
