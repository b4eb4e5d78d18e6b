#pragma once

#include "dsl/ir/ir.hpp"
#include "hone/detail/plan_data.hpp"

namespace hone::detail {

struct Emitted {
  Kernel kernel;
  std::vector<LaunchArgument> arguments;
};

/// Writes a kernel in the device's language, and raises the alignment of the slots to what it
/// needs.
Emitted emit(const Ir& ir, const DeviceInfo& device, bool narrow_index, int min_blocks,
             std::vector<Slot>& slots);

}  // namespace hone::detail
