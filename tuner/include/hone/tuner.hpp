#pragma once

// All of hone but the built-in workloads. Link hone::tuner.

#include "hone/runtime.hpp"
#include "hone/tuner/command_line.hpp"
#include "hone/tuner/tune.hpp"
