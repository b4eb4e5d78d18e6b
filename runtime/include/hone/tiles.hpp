#pragma once

// The tile layer: a kernel says what a block does to pieces of tensors, and hone tunes the rest.
// docs/tiles.md is its manual.

#include "hone/runtime.hpp"
#include "hone/tiles/kernel.hpp"

/// With `using namespace hone::tiles;` a kernel needs no other.
namespace hone::tiles {
using hone::bf16;
using hone::cast;
using hone::Default;
using hone::f16;
using hone::Index;
using hone::index_t;
using hone::range;
using hone::Scalar;
using hone::Unroll;
using hone::Value;
using hone::Var;
}  // namespace hone::tiles
