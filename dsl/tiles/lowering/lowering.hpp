#pragma once

#include "dsl/tiles/lowering/tensors.hpp"

namespace hone::tiling {

/// Adds a program's launches to the plan. The surroundings have its arguments. With no config, the
/// lowering is the plainest.
void lower(const Program& program, Surroundings surroundings, const Settings* config);

}  // namespace hone::tiling
