#pragma once

// One config may have other code at other sizes: wider indices, a tile that no longer divides an
// axis, or a branch of the workload's own.

#include "tuner/ranges/evidence.hpp"

namespace hone::detail {

struct CodeVariant {
  int config = 0;
  /// The smallest problem that was seen to have it.
  Sizes sizes;
};

/// Those that the selector gives the range's edges and random problems, without those that the
/// evidence has timed. It finds up to `most` for each config.
std::vector<CodeVariant> untimed_variants(Evidence& evidence, const Selector& selector,
                                          std::span<const int> configs, int draws,
                                          std::size_t most);

}  // namespace hone::detail
