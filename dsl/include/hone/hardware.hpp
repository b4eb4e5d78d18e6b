#pragma once

// The thread level's access to tensor cores, asynchronous copies and clusters, in the namespace
// hone::hardware. Most of it is for CUDA alone: each function names the member of
// `device.features()` that it needs, and throws DeviceError without it. Link hone::dsl.

#include "hone/dsl.hpp"
#include "hone/hardware/copies.hpp"
#include "hone/hardware/effect.hpp"
#include "hone/hardware/matrices.hpp"
#include "hone/hardware/shared.hpp"
#include "hone/hardware/synchronization.hpp"
