#pragma once

#include "dsl/tiles/lowering/tensors.hpp"
#include "dsl/tiles/program/analysis.hpp"

namespace hone::tiling {

/// The plainest lowering: a thread for each position along the dealt spans, and a loop for each
/// other span. It shares no layout, mask or schedule with the others, so it can be their reference.
/// It also runs what they cannot: an empty axis, and a tile too large for a block.
void launch_serially(const Analysis& analysis, const Surroundings& surroundings,
                     std::string_view name);

}  // namespace hone::tiling
