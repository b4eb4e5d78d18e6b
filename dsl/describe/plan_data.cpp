#include "hone/detail/plan_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "hone/dsl/error.hpp"

namespace hone::detail {

bool PlanData::general() const {
  return !baked && std::ranges::all_of(slots, [](const Slot& slot) {
    return !slot.is_argument() || slot.alignment <= size_of(slot.type);
  });
}

PlanData PlanData::resized(FormulaValues numbers) const {
  PlanData plan = *this;
  const auto settle = [&]<class Number>(int& formula, Number& number) {
    number = Number(value_of(std::exchange(formula, -1), std::int64_t(number), numbers));
  };
  for (Slot& slot : plan.slots) settle(slot.formula, slot.count);
  for (Stage& stage : plan.stages) {
    for (Launch& launch : stage.launches) {
      for (std::size_t i = 0; i < launch.grid.size(); ++i)
        settle(launch.grid_formulas.at(i), launch.grid.at(i));
      for (LaunchArgument& argument : launch.arguments) {
        settle(argument.formula, argument.bits);
        for (TensorRecipe::Dimension& dimension : argument.recipe.dimensions) {
          settle(dimension.size_formula, dimension.size);
          settle(dimension.stride_formula, dimension.stride);
        }
      }
    }
  }
  plan.formulas = {};
  return plan;
}

void Kernel::drop_source() {
  source = {.name = source.name, .hand_written = source.hand_written};
  ir.reset();
}

void PlanData::check_limits(const DeviceInfo& device) const {
  const auto at_most = [&](std::string_view owner, std::string_view what, std::int64_t value,
                           std::int64_t limit) {
    if (value <= limit) return;
    throw DeviceError(fmt::format("{}: {}={} is above the limit of {} on {}", owner, what, value,
                                  limit, device.name));
  };
  const auto within = [&](std::string_view owner, std::array<const char*, 3> what,
                          const auto& shape, const auto& limits) {
    for (std::size_t i = 0; i < what.size(); ++i) {
      if (limits[i] > 0) at_most(owner, what[i], shape[i], limits[i]);
    }
  };
  const auto needs = [&](const Kernel& kernel, std::string_view feature) {
    return DeviceError(
        fmt::format("{}: needs {}, which {} lacks", kernel.source.name, feature, device.name));
  };
  const DeviceInfo::Features features = device.features();

  for (const Slot& slot : slots) {
    if (!slot.is_argument()) at_most(slot.name, "bytes", slot.bytes(), device.max_allocation_bytes);
  }
  for (const Kernel& kernel : kernels) {
    const std::string& name = kernel.source.name;
    at_most(name, "block", kernel.block[0] * kernel.block[1] * kernel.block[2], device.max_block);
    within(name, {"block.x", "block.y", "block.z"}, kernel.block, features.max_block_shape);
    at_most(name, "shared bytes", kernel.shared_bytes, device.max_shared_bytes);
    if (kernel.uses_f64 && !device.has_f64) throw needs(kernel, "f64");
    if (kernel.uses_64_bit_atomics && !device.has_64_bit_atomics) {
      throw needs(kernel, "64-bit atomics");
    }
  }

  for (const Stage& stage : stages) {
    for (const Launch& launch : stage.launches) {
      within(kernels[launch.kernel].source.name, {"grid.x", "grid.y", "grid.z"}, launch.grid,
             features.max_grid);
    }
  }
}

}  // namespace hone::detail
