#pragma once

#include "runtime/store/catalog.hpp"
#include "tuner/ranges/domain.hpp"

namespace hone::detail {

/// The stored range that is most like the domain's, and so the best start for it: the same one on
/// another device, or else one of another type or layout. It has the same sizes, and the space has
/// most of its configs. Null if there is none.
const TunedRange* nearest_relative(const Workload& workload, const Domain& domain,
                                   const DeviceInfo& device, Catalog& catalog);

}  // namespace hone::detail
