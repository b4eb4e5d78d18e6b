#include "hone/detail/plan_data.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hone/dsl/error.hpp"
#include "support/hash.hpp"

namespace hone::detail {

bool PlanData::general() const {
  return !baked && std::ranges::all_of(slots, [](const Slot& slot) {
    return !slot.is_argument() || slot.alignment <= size_of(slot.type);
  });
}

namespace {

std::string fingerprint_of(const PlanData& plan, bool with_source) {
  Hasher hasher;
  for (const Slot& slot : plan.slots) {
    hasher << "slot" << to_string(slot.type) << int(slot.role) << slot.count << slot.alignment
           << (slot.data.empty() ? "" : hash(slot.data));
  }
  for (const Kernel& kernel : plan.kernels) {
    hasher << kernel.source.name << (with_source ? kernel.source.text : "")
           << kernel.dynamic_shared_bytes;
    for (const std::string& option : kernel.source.options) hasher << option;
    for (const int threads : kernel.block) hasher << threads;
  }
  for (const Stage& stage : plan.stages) {
    hasher << stage.name;
    for (const Launch& launch : stage.launches) {
      hasher << "launch" << launch.kernel << launch.grid[0] << launch.grid[1] << launch.grid[2];
      if (!launch.symbol.empty()) hasher << launch.symbol;
      for (const LaunchArgument& argument : launch.arguments) {
        hasher << int(argument.kind) << argument.slot << static_cast<std::int64_t>(argument.bits);
        if (!argument.wide.empty()) hasher << hash(argument.wide);
      }
    }
  }
  return hasher.digest();
}

}  // namespace

std::string PlanData::fingerprint() const { return fingerprint_of(*this, true); }
std::string PlanData::launch_fingerprint() const { return fingerprint_of(*this, false); }

void PlanData::check_limits(const DeviceInfo& device) const {
  const auto at_most = [&](std::string_view owner, std::string_view what, std::int64_t value,
                           std::int64_t limit) {
    if (value <= limit) return;
    throw DeviceError(fmt::format("{}: {}={} is above the limit of {} on {}", owner, what, value,
                                  limit, device.name));
  };
  const auto needs = [&](const Kernel& kernel, std::string_view feature) {
    return DeviceError(
        fmt::format("{}: needs {}, which {} lacks", kernel.source.name, feature, device.name));
  };
  const bool is_nvidia = device.architecture > 0;

  for (const Slot& slot : slots) {
    if (!slot.is_argument()) at_most(slot.name, "bytes", slot.bytes(), device.max_allocation_bytes);
  }
  for (const Kernel& kernel : kernels) {
    const std::string& name = kernel.source.name;
    at_most(name, "block", kernel.block[0] * kernel.block[1] * kernel.block[2], device.max_block);
    if (is_nvidia) at_most(name, "block.z", kernel.block[2], 64);
    at_most(name, "shared bytes", kernel.shared_bytes, device.max_shared_bytes);
    if (kernel.uses_f64 && !device.has_f64) throw needs(kernel, "f64");
    if (kernel.uses_64_bit_atomics && !device.has_64_bit_atomics) {
      throw needs(kernel, "64-bit atomics");
    }
  }
  if (!is_nvidia) return;
  for (const Stage& stage : stages) {
    for (const Launch& launch : stage.launches) {
      const std::string& name = kernels[launch.kernel].source.name;
      at_most(name, "grid.x", launch.grid[0], 0x7FFFFFFF);
      at_most(name, "grid.y", launch.grid[1], 0xFFFF);
      at_most(name, "grid.z", launch.grid[2], 0xFFFF);
    }
  }
}

}  // namespace hone::detail
