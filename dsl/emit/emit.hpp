#pragma once

#include "dsl/ir/ir.hpp"
#include "hone/dsl/plan.hpp"

namespace hone::detail {

/// Among the options of a kernel for a CPU, it says that a barrier stands in a branch, or that a
/// kernel with one ends threads in a loop.
inline constexpr std::string_view conditional_barrier_option = "-DHONE_CONDITIONAL_BARRIER";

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
