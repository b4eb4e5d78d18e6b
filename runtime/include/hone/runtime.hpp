#pragma once

// All that a production program needs to describe and launch workloads. Link hone::runtime.

#include "hone/dsl.hpp"
#include "hone/runtime/launcher.hpp"
#include "hone/runtime/run.hpp"
#include "hone/runtime/source.hpp"
