#pragma once

#include "dsl/ir/ir.hpp"
#include "hone/dsl/plan.hpp"

namespace hone::detail {

struct Emitted {
  Kernel kernel;
  std::vector<LaunchArgument> arguments;
};

/// Writes a kernel in the device's language, and raises the alignment of the slots to what it
/// needs.
Emitted emit(const Ir& ir, const DeviceInfo& device, bool narrow_index,
             const KernelOptions& options, std::vector<Slot>& slots);

/// Why the kernel's fences would not do on the device, and what to write. Empty if they would.
std::string fence_refusal(const Ir& ir, const DeviceInfo& device);

}  // namespace hone::detail
