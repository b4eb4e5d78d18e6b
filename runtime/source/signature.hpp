#pragma once

#include "runtime/devices/context.hpp"

namespace hone::detail {

/// Throws DeviceError if the device can tell that a hand-written kernel takes other arguments.
void check_signature(const PlanData& plan, const Launch& launch, const Function& function);

}  // namespace hone::detail
