#pragma once

#include "hone/runtime/device.hpp"
#include "tuner/cluster/transport.hpp"

namespace hone::detail {

/// This process's devices, of those that the list names. The ranks of a machine deal them out, and
/// share them if there are too few. With no list or only a back end, a rank takes one device, by
/// its rank on its machine. The transport may be null.
std::vector<DeviceListing> own_devices(const std::string& list, const Transport* transport);

}  // namespace hone::detail
