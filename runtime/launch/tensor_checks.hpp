#pragma once

// Checks of the tensors that a tile kernel is launched on, which lie as its symbols say.

#include "dsl/tiles/model/model.hpp"
#include "hone/detail/binder.hpp"

namespace hone::detail {

/// Throws UsageError if a tensor that is written has an element twice. Otherwise it allocates
/// nothing.
void refuse_repeats(const tiling::TileModel& model, std::span<const std::int64_t> symbols);

/// Throws UsageError if one that is written overlaps another.
void refuse_overlaps(const tiling::TileModel& model, std::span<const std::int64_t> symbols,
                     std::span<const Slot> slots, RawArguments arguments);

}  // namespace hone::detail
