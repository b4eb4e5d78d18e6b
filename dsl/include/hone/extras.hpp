#pragma once

// More for kernels that describe one thread, in the namespace hone::extras. All of it works on
// every device. Link hone::dsl.

#include "hone/dsl.hpp"
#include "hone/extras/atomics.hpp"
#include "hone/extras/groups.hpp"
#include "hone/extras/math.hpp"
#include "hone/extras/pairs.hpp"
#include "hone/extras/register_tile.hpp"
#include "hone/extras/tile_functions.hpp"
#include "hone/extras/views.hpp"
