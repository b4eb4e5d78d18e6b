#pragma once

#include "runtime/store/catalog.hpp"
#include "tuner/ranges/domain.hpp"

namespace hone::detail {

/// Whether it was tuned to its end, on enough problems to judge it.
inline bool is_proven(const TunedRange& tuned) { return tuned.found.final && tuned.held_out; }

/// Whether the first has the same sizes as the second, with bounds and steps that hold the
/// second's.
bool covers(const SizeRange& wider, const SizeRange& range);

/// The other stored range that is most like the domain's, and so the best start for it: the same
/// one on another device, or else one of another type or layout. It has the same sizes, and the
/// space has most of its configs. Null if there is none.
const TunedRange* nearest_relative(const Workload& workload, const Domain& domain,
                                   const DeviceInfo& device, Catalog& catalog);

}  // namespace hone::detail
