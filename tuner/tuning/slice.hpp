#pragma once

// Parts of a space.

#include "hone/tuner/tune.hpp"

namespace hone::detail {

/// The space with a constraint for each parameter of the slice. Throws UsageError for an unknown
/// name or value.
DynamicSpace sliced(DynamicSpace space, const std::vector<Parameter>& slice);

/// The configs that fall to a shard. That depends on a config's own values alone, so it stays the
/// same when a value is added to a parameter.
DynamicSpace sharded(DynamicSpace space, Shard shard);

/// Nothing if no config is valid.
std::optional<SearchSpace> unless_empty(DynamicSpace space);

/// The options' slice, without the preferences that would empty it, and their shard of that, which
/// may be empty. These throw TimeIsUp if a first
/// config takes longer to find than the search may.
SearchSpace slice_to_search(const DynamicSpace& space, const TuneOptions& options);
std::optional<SearchSpace> shard_to_search(const SearchSpace& slice, const TuneOptions& options);

}  // namespace hone::detail
