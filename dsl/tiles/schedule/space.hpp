#pragma once

// A kernel's parameters: their values, their constraints and their defaults.

#include <memory>

#include "dsl/tiles/schedule/schedule.hpp"

namespace hone::tiling {

/// Those of the arguments' axes, and then of the program's own. An empty one counts as 1.
std::vector<std::int64_t> sizes_of_axes(const Program& program, std::vector<std::int64_t> sizes);

/// What the choice of a schedule goes by.
struct Situation {
  Situation(std::shared_ptr<const Program> first, int position, DeviceInfo target,
            std::vector<std::int64_t> axis_sizes);

  std::shared_ptr<const Program> program;
  Analysis analysis;
  DeviceInfo device;
  /// By axis.
  std::vector<std::int64_t> sizes;

  [[nodiscard]] std::int64_t size_along(int span) const { return sizes[program->spans[span].axis]; }
  /// Whether some tensor's elements are, or may be, neighbours along it.
  [[nodiscard]] bool is_inner(int span) const;
  /// The tiles that are dealt out to blocks.
  [[nodiscard]] double tiles(const Schedule& schedule) const;
  /// The steps of the loop that `split` shares out.
  [[nodiscard]] std::int64_t summed_steps(const Schedule& schedule) const;
};

/// The values of each of the program's parameters. One that has a single value is settled.
using Choices = std::vector<std::vector<int>>;

/// A schedule that is likely to be fast, with its extents among the choices.
Schedule likely_schedule(const Situation& situation, const Choices& choices,
                         Instruction fastest = Instruction::wgmma);

/// With the extents that no parameter decides. `sizes` are by axis.
Schedule blank_schedule(const Analysis& analysis, const std::vector<Size>& sizes);
Schedule schedule_of(const Analysis& analysis, const DeviceInfo& device,
                     const std::vector<Size>& sizes, const Settings& config);

void describe_space(DynamicSpace& space, const std::shared_ptr<const Program>& first,
                    const DeviceInfo& device, const std::vector<std::int64_t>& sizes);

inline constexpr std::array stage_counts{2, 3, 4, 5, 6, 8, 10, 12, 16};
inline constexpr std::array split_counts{1, 2, 3, 4, 6, 8, 16, 32, 64, 128};
/// Into which a whole span can be split.
inline constexpr int most_parts = 1024;
/// The most blocks that can hold one together.
inline int largest_cluster(const DeviceInfo& device) { return device.features().clusters ? 8 : 1; }

}  // namespace hone::tiling
