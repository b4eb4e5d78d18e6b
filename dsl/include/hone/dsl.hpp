#pragma once

// All that it takes to describe a workload. Link hone::dsl.

#include "hone/dsl/control.hpp"
#include "hone/dsl/error.hpp"
#include "hone/dsl/groups.hpp"
#include "hone/dsl/intrinsic.hpp"
#include "hone/dsl/math.hpp"
#include "hone/dsl/packed.hpp"
#include "hone/dsl/patterns.hpp"
#include "hone/dsl/workload.hpp"
