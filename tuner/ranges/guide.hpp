#pragma once

#include "tuner/ranges/evidence.hpp"

namespace hone::detail {

/// That of the tile layer's estimate, for a kernel with products on a GPU. Otherwise it is empty.
/// The evidence must outlive it.
Guide guide_for(const Evidence& evidence);

}  // namespace hone::detail
