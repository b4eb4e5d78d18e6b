#pragma once

#include "tuner/cluster/cluster.hpp"

namespace hone::detail {

/// Carries out rank 0's orders on this rank's devices until it is released, and returns the text of
/// the release.
std::string follow(Transport& transport, const std::vector<DeviceGroup>& groups);

}  // namespace hone::detail
