#pragma once

#include "hone/tiles.hpp"

namespace hone::detail {

/// The product in f64, by a kernel that owes nothing to the tile layer.
template <class T>
void gemm_reference(Plan& plan, const tiles::Sizes& sizes);

}  // namespace hone::detail
