#pragma once

#include "hone/dsl/workload.hpp"
#include "hone/tuner/strategy.hpp"
#include "runtime/store/catalog.hpp"

namespace hone::detail {

/// What is known of the nearest problems on this device, and of this problem on similar devices:
/// their trials where the cache folder has their journals, and otherwise their winners.
std::vector<Prior> priors_nearby(const Workload& workload, const Settings& problem,
                                 const DeviceInfo& device, Catalog& catalog);

}  // namespace hone::detail
