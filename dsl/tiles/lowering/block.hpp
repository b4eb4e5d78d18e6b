#pragma once

#include "dsl/tiles/lowering/arrangement.hpp"

namespace hone::tiling {

/// Adds the launch, in which a block of threads works on each tile.
void launch_blocks(const Arrangement& arrangement, std::string_view name,
                   detail::Succession succession);

}  // namespace hone::tiling
