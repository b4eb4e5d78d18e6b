#pragma once

#include "tuner/ranges/evidence.hpp"

namespace hone::detail {

/// That of the tile layer's estimate, for a kernel with products on a GPU, unless an axis that it
/// holds whole has a range. Otherwise it is null. The evidence must outlive it.
std::unique_ptr<Guide> guide_for(const Evidence& evidence);

}  // namespace hone::detail
